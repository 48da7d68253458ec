"""Cuts a sequence into slices of bounded size, such as chunks, shards and row groups."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike


def bounded_slices(sizes: ArrayLike, limit: int) -> Iterator[slice]:
    """Yield the longest slices whose sizes sum to at most `limit`. A larger item gets its own."""
    ends = np.cumsum(sizes, dtype=np.int64)
    start = 0
    while start < len(ends):
        room = limit + (ends[start - 1] if start else 0)
        stop = max(int(np.searchsorted(ends, room, side="right")), start + 1)
        yield slice(start, stop)
        start = stop
