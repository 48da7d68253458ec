"""Finds the few benchmark problems that a text may contain, without comparing it with them all."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.likeness.grams import grams

_GRAM_BYTES = 12
_STRIDE = 3
# An n-gram in more problems than this, such as `whatisthevalue`, identifies none of them.
_COMMON = 20
# This higher limit is for a problem with no rare n-gram, such as one generated from a template.
_COMMON_IF_TEMPLATED = 250
_MIN_SHARE = 0.25
_MAX_CANDIDATES = 4
# One edit can change every n-gram of a short problem, so it is also indexed by its formula.
_SHORT_BYTES = 60
_FILTER_BITS = 24


class Index:
    """An inverted index of all n-grams of compacted texts. A query looks up every third n-gram."""

    def __init__(self, texts: pl.Series) -> None:
        text_ids, hashes = grams(texts, _GRAM_BYTES)
        table = pl.DataFrame({"problem": text_ids, "gram": hashes}).unique()
        frequency = pl.col("frequency")
        is_templated = frequency.min().over("problem") > _MAX_CANDIDATES
        table = table.with_columns(frequency=pl.len().over("gram")).filter(
            frequency <= pl.when(is_templated).then(_COMMON_IF_TEMPLATED).otherwise(_COMMON)
        )
        self._grams = table.select("problem", "gram", total=pl.len().over("problem"))
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[_top_bits(table["gram"].to_numpy())] = True
        self._whole = (
            pl.DataFrame({"text": texts}).with_row_index("problem").cast({"problem": pl.Int64})
        )
        short = self._whole.filter(pl.col("text").str.len_bytes().is_between(1, _SHORT_BYTES))
        self._short = short["text"].unique()
        self._by_formula = _capped(
            short.with_columns(_formula()).filter(pl.col("text").str.len_bytes() > 2)
        )
        self._by_template = _capped(self._whole.with_columns(_template()))

    def candidates(self, texts: pl.Series) -> pl.DataFrame:
        """Return sorted pairs of a text's index (`place`) and a `problem` that it may contain."""
        rows = pl.DataFrame({"place": np.arange(len(texts)), "text": texts})
        held = pl.col("text").str.extract_many(pl.lit(self._short).implode(), overlapping=True)
        is_short = pl.col("text").str.len_bytes() <= 3 * _SHORT_BYTES
        found = [
            rows.join(self._whole, on="text"),
            rows.with_columns(held).explode("text").join(self._whole, on="text"),
            rows.filter(is_short).with_columns(_formula()).join(self._by_formula, on="text"),
            rows.with_columns(_template()).join(self._by_template, on="text"),
            self._by_grams(texts),
        ]
        return pl.concat(each.select("place", "problem") for each in found).unique().sort(pl.all())

    def _by_grams(self, texts: pl.Series) -> pl.DataFrame:
        text_ids, hashes = grams(texts, _GRAM_BYTES, _STRIDE)
        known = self._filter[_top_bits(hashes)]
        return (
            pl.DataFrame({"place": text_ids[known], "gram": hashes[known]})
            .join(self._grams, on="gram")
            .group_by("place", "problem")
            .agg(share=pl.len() * _STRIDE / pl.col("total").first())
            .filter(pl.col("share") >= _MIN_SHARE)
            .sort("share", "problem", descending=[True, False])
            .group_by("place")
            .head(_MAX_CANDIDATES)
        )


def _top_bits(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(hashes >> np.uint64(64 - _FILTER_BITS))


def _formula() -> pl.Expr:
    return pl.col("text").str.replace_all(r"\pL+", "")


def _template() -> pl.Expr:
    return pl.col("text").str.replace_all("[0-9]+", "0")


def _capped(problems: pl.DataFrame) -> pl.DataFrame:
    return problems.group_by("text").head(_MAX_CANDIDATES)
