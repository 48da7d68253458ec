"""Finds the wording that a benchmark puts around its problems, which their copies lack."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix
from typing import Self

import polars as pl

# A wrapper is made of whole sentences, lines, labels or tags, and so never takes `Find the`.
_OPENING = re.compile(
    r"(?s)^.*(?:\n|(?:[.:?!]|problem|question|by step)\s|[。>\]】\N{FULLWIDTH COLON}])"
)
_CLOSING = re.compile(
    r"(?s)(?:\n|(?<=[。.?\N{FULLWIDTH QUESTION MARK}])(?![0-9])"
    r"|\s(?=[A-Z\[(]|please)|</?[|a-z]|请).+"
)
_INSTRUCTION = re.compile(r"(?i)answer|assistant|step.by.step|\\boxed|<think>|答案")
_MIN_ROWS = 5


@dataclass(frozen=True)
class Wrappers:
    openings: tuple[str, ...] = ()
    closings: tuple[str, ...] = ()

    @classmethod
    def shared_by(cls, groups: Iterable[pl.Series]) -> Self:
        """Find what the questions of each group begin and end with."""
        openings, closings = set[str](), set[str]()
        for questions in groups:
            texts = questions.str.strip_chars().unique().to_list()
            openings |= _shared(texts, _OPENING, 1)
            closings |= _shared(texts, _CLOSING, -1)
        return cls(*(tuple(sorted(e, key=lambda s: (-len(s), s))) for e in (openings, closings)))

    def removed(self, drafts: pl.DataFrame) -> pl.DataFrame:
        if not (self.openings or self.closings):
            return drafts
        bare = drafts["question"].str.strip_chars()
        for opening in self.openings:
            bare = bare.str.strip_prefix(opening)
        for closing in self.closings:
            bare = bare.str.strip_suffix(closing)
        return drafts.with_columns(question=bare.replace("", None).fill_null(drafts["question"]))


def _shared(texts: list[str], cut: re.Pattern[str], step: int) -> set[str]:
    """The wrapper of all the texts, or else of any third of them. `step` is -1 for their ends."""
    ordered = sorted(text[::step] for text in texts)
    for rows in max(len(texts), 2), max(len(texts) // 3, _MIN_ROWS):
        pairs = zip(ordered, ordered[rows - 1 :], strict=False)
        found = set()
        for start in {commonprefix(pair) for pair in pairs}:  # noqa: RUF071
            if not (whole := cut.search(start[::step])):
                continue
            holders = [text for text in ordered if text.startswith(start)]
            templates = {re.sub(r"[0-9]+", "", text) for text in holders}
            if len(templates) >= max(len(holders) / 2, _MIN_ROWS):
                found.add(whole[0])
            # Problems that differ only in numbers share their own words too, and even some numbers.
            elif outer := cut.search(re.split(r"[0-9]", start)[0][::step]):
                found |= {outer[0]} if _INSTRUCTION.search(outer[0]) else set()
        if found:
            return found
    return set()
