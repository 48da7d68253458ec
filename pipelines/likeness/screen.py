"""Dismisses the pairs of rows that can't be near duplicates, without comparing their words.

Unless the first row is a calculation, `near_duplicates.is_near_duplicate` requires the same text
but for spacing, or content words that are made of the same letters. A digest stands for each.
"""

import numpy as np
import polars as pl

from rlprep.pipelines.columnar.text import as_bytes
from rlprep.pipelines.likeness.problems import MIN_MATHS, plain_answers, right_answers
from rlprep.pipelines.likeness.spelling import compacted, normalized, tokens
from rlprep.pipelines.likeness.words import classified


def outlines(drafts: pl.DataFrame) -> pl.DataFrame:
    """Summarize each row for `may_repeat`, from the columns that `problems.problems` takes."""
    texts = normalized(drafts["question"])
    split = tokens(texts)
    # Each distinct word is examined once. `places` says which of them each token is.
    encoded = split.explode(empty_as_null=False).to_arrow().dictionary_encode()
    words, places = pl.Series(encoded.dictionary), encoded.indices.to_numpy()
    ends = np.cumsum(split.list.len().to_numpy(), dtype=np.int64)

    def total(values: pl.Series) -> pl.Series:
        running = np.zeros(len(places) + 1, np.uint64)
        np.cumsum(values.cast(pl.UInt64).to_numpy().take(places), out=running[1:])
        return pl.Series(np.diff(running[ends], prepend=running[:1]))

    kinds = classified(words)
    is_calculation = total(kinds["is_maths"]) >= MIN_MATHS
    if is_calculation.any():
        is_calculation &= plain_answers(right_answers(drafts)).str.contains(r"\pN")
    return pl.select(
        text=compacted(texts).hash(),
        content=total(_letters(words) * kinds["is_content"].cast(pl.UInt64)),
        is_calculation=is_calculation,
    )


def may_repeat(first: pl.DataFrame, second: pl.DataFrame) -> pl.Series:
    """Compare outlines row by row. Where this is false, `is_near_duplicate` returns false too."""
    is_alike = (first["text"] == second["text"]) | (first["content"] == second["content"])
    return is_alike | first["is_calculation"]


def _letters(words: pl.Series) -> pl.Series:
    """A digest of the bytes that each word uses, whatever their order and number."""
    codes, bounds = as_bytes(words)
    bits = np.uint64(1) << (codes[: bounds[-1]] % 64)
    return pl.Series(np.bitwise_or.reduceat(bits, bounds[:-1])).hash()
