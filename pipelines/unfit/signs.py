"""The columns and the pattern helpers that the rules for unfit problems share."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

QUESTION = pl.col("question")
PROSE = pl.col("prose")
"""The question without the code of its drawings."""
IS_WRITTEN = pl.col("is_written")
"""Whether the answer is written out, and not chosen from options that may complete the question."""
ANSWER = pl.col("answer")
"""The ground truth, as `bare` leaves it. It is empty if the row has none."""


class Rule(NamedTuple):
    cue: pl.Expr
    """A quick test that every row of its kind passes. Most builds then never compile the rest."""
    quote: Callable[[], pl.Expr]
    """For the rows that pass, the words that show the kind, or else null."""


def bare(answer: pl.Expr) -> pl.Expr:
    """An answer without the markup, the spaces and the full stop around its value."""
    markup = r'^\{"target": ?|\\(?:text|math)[a-z]*|\\boxed|\\[ ,()]|[\s${}"]'
    return answer.str.replace_all(markup, "").str.strip_chars_end(".。")


def words(pattern: str, text: pl.Expr = PROSE) -> pl.Expr:
    return text.str.extract(_compiled(pattern), 0)


def onward(pattern: str, text: pl.Expr = PROSE) -> pl.Expr:
    """The first match, and a few of the words after it."""
    return words(f"(?:{pattern}).*", text).str.head(60)


def has(pattern: str, text: pl.Expr = PROSE) -> pl.Expr:
    return text.str.contains(_compiled(pattern))


def answer_if(condition: pl.Expr) -> pl.Expr:
    return pl.when(condition).then("the answer is " + pl.col("ground_truth"))


def _compiled(pattern: str) -> str:
    """Case is ignored. An ASCII word boundary is quicker, and is found next to Chinese too."""
    return "(?is)" + re.sub(r"\\.", lambda m: r"(?-u:\b)" if m[0] == r"\b" else m[0], pattern)
