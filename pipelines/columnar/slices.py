"""Cutting a sequence by size: into chunks, shards and row groups."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike


def bounded_runs(sizes: ArrayLike, limit: int) -> Iterator[slice]:
    """The longest runs whose sizes add up to at most `limit`. A larger item stands alone."""
    ends = np.cumsum(sizes, dtype=np.int64)
    start = 0
    while start < len(ends):
        room = limit + (ends[start - 1] if start else 0)
        stop = max(int(np.searchsorted(ends, room, side="right")), start + 1)
        yield slice(start, stop)
        start = stop
