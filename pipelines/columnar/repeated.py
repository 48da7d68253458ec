"""Finds the rows whose values occur more than once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_ODD = np.uint64(0x9E3779B97F4A7C15)


def repeated_rows(keys: pl.DataFrame, column: str) -> pl.DataFrame:
    """Keep rows whose `column` repeats. Sorting takes 8 bytes a row, far less than hashing."""
    values = np.sort(keys[column].to_numpy())
    is_repeat = values[1:] == values[:-1]
    is_repeat[1:] &= values[:-2] != values[1:-1]  # List each repeated value only once.
    return keys.filter(pl.col(column).is_in(pl.Series(values[1:][is_repeat]).implode()))


def row_hashes(rows: pl.DataFrame, salt: int) -> pl.Series:
    """A hash of each row's values. It may change with polars' version, so it is never stored.

    Unlike `hash_rows`, this copies no text, and tells 0.0 from -0.0, which are printed differently.
    """
    return pl.Series(_combined(np.full(rows.height, salt, np.uint64), rows))


def _combined(hashes: NDArray[np.uint64], columns: pl.DataFrame) -> NDArray[np.uint64]:
    for column in columns:
        hashes = _mixed(hashes + _hashes(column))
    return hashes


def _hashes(values: pl.Series) -> NDArray[np.uint64]:
    if values.dtype == pl.Struct:
        return _combined(values.is_null().to_numpy().astype(np.uint64), values.struct.unnest())
    if values.dtype in (pl.List, pl.Array):
        lists = values.arr.to_list() if values.dtype == pl.Array else values
        lengths = lists.list.len()
        counts = lengths.fill_null(0).to_numpy().astype(np.int64)
        ends = np.cumsum(counts)
        items = _hashes(lists.explode(empty_as_null=False, keep_nulls=False))
        places = (np.arange(len(items)) - np.repeat(ends - counts, counts)).astype(np.uint64)
        sums = np.append(np.uint64(0), np.cumsum(_mixed(items + places * _ODD)))
        return np.asarray(sums[ends] - sums[ends - counts] + lengths.hash().to_numpy())
    return (values.cast(pl.String) if values.dtype.is_float() else values).hash().to_numpy()


def _mixed(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    hashes = (hashes ^ (hashes >> np.uint64(32))) * _ODD
    return hashes ^ (hashes >> np.uint64(29))
