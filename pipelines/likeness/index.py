"""Finding the few benchmark problems that a text may hold, without a look at the others."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.likeness.grams import grams

_GRAM_BYTES = 12
_STRIDE = 3
# A gram in more problems than this, such as `whatisthevalue`, points to none of them.
_COMMON = 20
# Unless a problem has nothing rarer, as when one template is filled from a few numbers.
_COMMON_IN_A_FAMILY = 250
_LEAST_SHARE = 0.25
_BEST = 4
# An edit can spoil every gram of a short problem, so its numbers and operators find it too.
_SHORT_BYTES = 60
_FILTER_BITS = 24


class Index:
    """Of solid texts. Every gram of theirs is in it, and a text looks up every third of its own."""

    def __init__(self, texts: pl.Series) -> None:
        owners, hashes = grams(texts, _GRAM_BYTES)
        table = pl.DataFrame({"problem": owners, "gram": hashes}).unique()
        holders = pl.col("holders")
        is_in_a_family = holders.min().over("problem") > _BEST
        table = table.with_columns(holders=pl.len().over("gram")).filter(
            holders <= pl.when(is_in_a_family).then(_COMMON_IN_A_FAMILY).otherwise(_COMMON)
        )
        self._grams = table.select("problem", "gram", total=pl.len().over("problem"))
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[_top_bits(table["gram"].to_numpy())] = True
        self._whole = (
            pl.DataFrame({"text": texts}).with_row_index("problem").cast({"problem": pl.Int64})
        )
        short = self._whole.filter(pl.col("text").str.len_bytes().is_between(1, _SHORT_BYTES))
        self._short = short["text"].unique()
        self._by_formula = _few(
            short.with_columns(_formula()).filter(pl.col("text").str.len_bytes() > 2)
        )
        self._by_template = _few(self._whole.with_columns(_template()))

    def candidates(self, texts: pl.Series) -> pl.DataFrame:
        """Pairs of a text's `place` and a `problem`, in order."""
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
        owners, hashes = grams(texts, _GRAM_BYTES, _STRIDE)
        known = self._filter[_top_bits(hashes)]
        return (
            pl.DataFrame({"place": owners[known], "gram": hashes[known]})
            .join(self._grams, on="gram")
            .group_by("place", "problem")
            .agg(share=pl.len() * _STRIDE / pl.col("total").first())
            .filter(pl.col("share") >= _LEAST_SHARE)
            .sort("share", "problem", descending=[True, False])
            .group_by("place")
            .head(_BEST)
        )


def _top_bits(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(hashes >> np.uint64(64 - _FILTER_BITS))


def _formula() -> pl.Expr:
    return pl.col("text").str.replace_all(r"\pL+", "")


def _template() -> pl.Expr:
    return pl.col("text").str.replace_all("[0-9]+", "0")


def _few(problems: pl.DataFrame) -> pl.DataFrame:
    return problems.group_by("text").head(_BEST)
