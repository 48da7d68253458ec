"""Cuts a sequence into slices of bounded size, such as chunks, shards and row groups."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

_MOST_RUNS = 256


def bounded_slices(sizes: ArrayLike, limit: int) -> Iterator[slice]:
    """Yield the longest slices whose sizes sum to at most `limit`. A larger item gets its own."""
    ends = np.cumsum(sizes, dtype=np.int64)
    start = 0
    while start < len(ends):
        room = limit + (ends[start - 1] if start else 0)
        stop = max(int(np.searchsorted(ends, room, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


def rows_where(rows: pl.DataFrame, holds: pl.Expr) -> pl.DataFrame:
    """Like `filter`, but rows that stand together in a few runs are not copied."""
    mask = rows.select(holds.fill_null(False)).to_series()
    edges = np.flatnonzero(np.diff(mask.to_numpy(), prepend=False, append=False)).tolist()
    if not 0 < len(edges) <= 2 * _MOST_RUNS:
        return rows.filter(mask)
    return pl.concat(rows[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
