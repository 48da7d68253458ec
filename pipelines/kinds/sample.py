"""The sample of rows that `new dataset` shows each kind, and the guess that a kind returns."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rlprep.pipelines.source import Record

MOST = 0.9
"""The share of a column's cells that must fit a guess. The build rejects the few others."""
_SHORT_CHARS = 100
PROBES = 20
"""How many cells of a column are read to learn its shape. A trial then makes all the rows."""


def mostly(found: Sequence[Any], fits: Callable[[Any], object]) -> bool:
    return bool(found) and sum(bool(fits(value)) for value in found) >= MOST * len(found)


def cell(row: Any, column: str) -> Any:
    """The value under a name as a recipe writes it, where dots reach into objects and lists."""
    if isinstance(row, dict) and column in row:
        return row[column]
    outer, _, inner = column.rpartition(".")
    if isinstance(held := cell(row, outer) if outer else None, dict):
        return held.get(inner)
    if isinstance(held, list) and re.fullmatch("-?[0-9]+", inner):
        return held[int(inner)] if -len(held) <= int(inner) < len(held) else None
    return None


def columns_in(question: str) -> list[str]:
    """The columns that the key `question` names, alone or in a template."""
    return re.findall(r"\{([^{}]+?)\??\}", question) or [question]


def as_template(question: str) -> str:
    return question if "{" in question else f"{{{question}}}"


@dataclass(frozen=True)
class Sample:
    rows: list[Record]
    keys: dict[str, Any]
    """The recipe keys that the columns' names have suggested."""
    answers: list[Any]
    """The answer column's values, where a row has one."""

    def values(self, column: str) -> list[Any]:
        return [value for row in self.rows if (value := cell(row, column)) not in (None, "")]

    def named(self, pattern: str) -> list[str]:
        """The columns and their fields that have such a name, and a value in some row."""
        names = []
        for row in self.rows:
            for column, value in row.items():
                inner = value if isinstance(value, dict) else ()
                names += [column, *(f"{column}.{key}" for key in inner)]
        found = (n for n in dict.fromkeys(names) if re.fullmatch(pattern, n.split(".")[-1], re.I))
        return [name for name in found if any(self.values(name))]

    def holding(self, columns: Iterable[str | None], fits: Callable[[Any], object]) -> str | None:
        """The first column whose cells fit. One that raises `ValueError` doesn't."""

        def tried(value: object) -> object:
            with suppress(ValueError, RecursionError):
                return fits(value)
            return False

        return next((c for c in columns if c and mostly(self.values(c)[:PROBES], tried)), None)

    def prompt_text(self, row: Record) -> str:
        """The text of a row's prompt under the keys that were suggested so far."""
        parts = columns_in(str(self.keys.get("question", "")))
        cells = (cell(row, name) for name in (*parts, self.keys.get("messages", "")))
        return "\n".join(map(str, filter(None, (self.keys.get("system"), *cells))))

    @property
    def texts(self) -> list[str]:
        """The answers as the recipe would read them. There are none if many rows list several."""
        lists = [answer if isinstance(answer, list) else [answer] for answer in self.answers]
        if not mostly(lists, lambda items: len(items) == 1):
            return []
        texts = [str(items[0]).strip() for items in lists if len(items) == 1]
        if not (marker := self.keys.get("answer_after")):
            return texts
        return [text.rpartition(marker)[2].strip().partition("\n")[0].strip() for text in texts]

    @property
    def is_short(self) -> bool:
        return mostly(self.texts, lambda text: len(text) <= _SHORT_CHARS)


@dataclass
class Guess:
    keys: dict[str, Any] = field(default_factory=dict)
    """None withdraws a key that the columns' names have suggested."""
    open: dict[str, str] = field(default_factory=dict)
    """For each key that the user must fill in, advice on how."""
    is_verl: bool = False
    has_several_answers: bool = False

    @property
    def lacking(self) -> list[str]:
        """What a recipe that maps columns must still name."""
        ways = {"question": "messages", "answer": "answer_fields"}
        return [key for key, other in ways.items() if not self.keys.keys() & {key, other}]
