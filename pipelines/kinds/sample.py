"""The sample of rows that `new dataset` shows each kind, and the guess that a kind returns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rlprep.pipelines.source import Record

MOST = 0.9
"""A few dirty rows don't change what a column is. The build rejects them."""
SHORT = 100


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


@dataclass(frozen=True)
class Sample:
    rows: list[Record]
    keys: dict[str, Any]
    """The recipe keys that the columns' names have suggested."""
    answers: list[Any]
    """The answer column's values, where a row has one."""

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
        return mostly(self.texts, lambda text: len(text) <= SHORT)


@dataclass
class Guess:
    keys: dict[str, Any] = field(default_factory=dict)
    open: dict[str, str] = field(default_factory=dict)
    """For each key that the user must fill in, advice on how."""
    is_verl: bool = False
    has_several_answers: bool = False
