"""Problems as they are compared, and the two verdicts: a benchmark's copy, and a near duplicate."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace as Hash

from pipelines.identity import canonical_answers
from pipelines.likeness.edits import edits, is_maths
from pipelines.likeness.spelling import drawn_numbers, respelled, solid, tokens
from schemas.choice import option_under

Likeness = Literal["copy", "look-alike"]

# Fewer tokens than this, as in `Which is true?` or `Find x.`, may begin many different problems.
_SHORT = 12
_REFERS_TO_OPTIONS = re.compile(
    r"oftheabove|ofthese|^(?:both|neither|none|all|true|false|i+|yes|no)"
)


@dataclass(frozen=True)
class Problem:
    tokens: tuple[str, ...]
    solid: str
    answer: str
    """For a choice, the right option's text."""
    options: frozenset[str]
    drawing: str | None
    images: int

    @property
    def is_short(self) -> bool:
        return len(self.tokens) < _SHORT

    @property
    def has_maths(self) -> bool:
        return sum(map(is_maths, self.tokens)) > 1

    def shows_the_same_as(self, other: "Problem") -> bool:
        has_two_drawings = self.drawing is not None and other.drawing is not None
        return self.images == other.images and (
            self.drawing == other.drawing or not has_two_drawings
        )


def image_digests(drafts: pl.DataFrame) -> pl.Series:
    """One number for each row's images, which is 0 if it has none."""
    if "images" not in drafts.columns:
        return pl.repeat(0, drafts.height, dtype=pl.UInt64, eager=True)
    each = pl.col("images").list.eval(Hash(pl.element().struct["bytes"]).xxh3_64() % 2**48)
    return drafts.select(each.list.sum().fill_null(0).cast(pl.UInt64)).to_series()


def problems(drafts: pl.DataFrame) -> list[Problem]:
    """From `question` and `ground_truth`, with `options` and `images` where there are any."""
    texts, answers = respelled(drafts["question"]), drafts["ground_truth"]
    options = drafts.get_column(
        "options", default=pl.Series([None] * drafts.height, dtype=pl.List(pl.String))
    )
    right = pl.select(option_under(pl.lit(answers), pl.lit(options))).to_series()
    columns = (
        map(tuple, tokens(texts)),
        solid(texts),
        solid(respelled(canonical_answers(right.fill_null(answers)))),
        (
            frozenset("".join((o or "").lower().split()) for o in each or ())
            for each in options.to_list()
        ),
        drawn_numbers(drafts["question"]),
        image_digests(drafts),
    )
    return [Problem(*values) for values in zip(*columns, strict=True)]


def likeness(benchmark: Problem, row: Problem) -> Likeness | None:
    """A copy may be wrapped, lightly edited or given another answer, but not other numbers."""
    if not benchmark.shows_the_same_as(row):
        return None
    has_same_answer = bool(row.answer) and row.answer == benchmark.answer
    if benchmark.options and not benchmark.has_maths and len(benchmark.tokens) < 2 * _SHORT:
        is_offered = has_same_answer or benchmark.answer in row.solid[len(benchmark.solid) :]
        if not is_offered or _hinges_on_options(benchmark, row):
            return None
    found = edits(benchmark.tokens, row.tokens)
    if benchmark.solid == row.solid and _numbers(benchmark) == _numbers(row):
        return "copy"
    if benchmark.is_short:
        # It must be a sentence of its own, and no step in a longer problem.
        is_set_up = any(token in "+*/=<>^" for token in found.before)
        runs_on = found.after[:1] not in ([], ["."], ["?"], [":"]) and any(
            map(is_maths, found.after[:3])
        )
        if (
            is_set_up
            or runs_on
            or (found.before + found.after and not (benchmark.has_maths or has_same_answer))
        ):
            return None
    if found.changes_the_maths:
        return "look-alike" if found.reworded() <= found.length * 0.4 else None
    if has_same_answer and benchmark.has_maths:
        return "copy" if found.reworded() <= max(found.length * 0.35, 2) else None
    allowed = (
        found.length * 0.15 + benchmark.has_maths
        if benchmark.has_maths or has_same_answer
        else found.length // 25
    )
    if found.reworded() > allowed or found.kept_share < 0.5:
        return None
    return "look-alike" if found.changes_a_pivot else "copy"


def is_near_duplicate(first: Problem, second: Problem) -> bool:
    """For two rows with the same answer. In doubt, they are different problems."""
    if not first.shows_the_same_as(second) or _numbers(first) != _numbers(second):
        return False
    if _hinges_on_options(first, second):
        return False
    if first.solid == second.solid:
        return True
    shorter, longer = sorted((first.tokens, second.tokens), key=len)
    found = edits(shorter, longer)
    if (
        found.changes_the_maths
        or found.changes_a_pivot
        or any(map(is_maths, found.before + found.after))
    ):
        return False
    # With the same numbers and answer, other names or things are the same problem. Without
    # numbers, one word may be all that the problem is about.
    if not first.has_maths:
        return found.reworded(with_ends=True) == 0
    return (
        found.reworded() <= found.length * 0.15
        and found.reworded(with_ends=True) <= found.length * 0.4
    )


def _numbers(problem: Problem) -> list[str]:
    return [token for token in problem.tokens if token[0].isdigit()]


def _hinges_on_options(first: Problem, second: Problem) -> bool:
    """As `Which is true?` does when its answer is `All of the above`."""
    differ = first.options and second.options and first.options != second.options
    return bool(differ and not first.has_maths and _REFERS_TO_OPTIONS.search(first.answer))
