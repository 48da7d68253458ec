"""What a reader asks of a release, and what comes back."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from rlprep.pipelines.errors import UsageError

Item = TypeVar("Item")
ChangeKind = Literal["changed", "added", "removed"]
PAGE_ROWS = 25


class NotFoundError(UsageError):
    """The store has no such name, version, split, row or image."""


@dataclass(frozen=True)
class Query:
    """A row must meet every part. An empty part asks for nothing."""

    split: str | None = None
    text: str | None = None
    """Sought as it is typed, in any case, in the question, prompt, answers and `row_id`."""
    source: str | None = None
    """A `data_source`. Only published rows have one."""
    reason: str | None = None
    """Only rejected rows have one."""
    where: str | None = None


@dataclass(frozen=True)
class Row:
    split: str
    position: int
    """Its place, from 0, among the split's published rows, or among its rejected rows."""
    values: dict[str, Any]
    """The columns of `schemas/row.py`. Each of `images`, if there are any, has only a `path`."""


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: str


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    before: Row | None
    after: Row | None


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    number: int
    """The first page is 1."""
    size: int
    total: int
    """How many items all pages hold."""

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def start(self) -> int:
        """How many items come before this page."""
        return (self.number - 1) * self.size


def empty_page(number: int, size: int, total: int) -> Page[Any]:
    """The page to fill. A number beyond either end means the page at that end."""
    if size < 1:
        raise UsageError(f"A page holds at least one row, not {size}.")
    return Page([], max(1, min(number, -(-total // size))), size, total)
