"""Reads chosen rows and columns of a release's files, one row group at a time.

A file never changes, so what was read is kept, within fixed bounds.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.store.parquet import PIECE_ROWS, pieces
from rlprep.pipelines.store.ranges import open_parquet
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile

Numbers = NDArray[np.int64]
Result = TypeVar("Result")

_THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Shard:
    url: str
    file: DataFile
    split: str
    start: int
    """The position of its first row in the split."""
    release: Release = field(compare=False)


def shards_of(release: Release, splits: Sequence[str], *, rejected: bool) -> tuple[Shard, ...]:
    shards = []
    for name in splits:
        split, start = release.split(name), 0
        for file in split.rejected_files if rejected else split.shards:
            url = release.history.url(release.manifest.version, file.name)
            shards.append(Shard(url, file, name, start, release))
            start += file.rows
    return tuple(shards)


def matching(
    shards: Sequence[Shard], columns: Sequence[str], judge: Callable[[pl.DataFrame], pl.Series]
) -> Numbers:
    """The numbers, counted through all the shards, of the rows that `judge` finds true."""

    def judged(shard: Shard, group: int) -> NDArray[np.bool_]:
        with open_parquet(shard.release, shard.file) as file:
            read = map(pl.DataFrame, pieces(file, group, columns))
            found = pl.concat(judge(rows.unnest(pl.selectors.struct())) for rows in read)
        return found.fill_null(False).to_numpy()

    jobs = [(shard, group) for shard in shards for group in range(len(_group_rows(shard)))]
    return np.flatnonzero(np.concatenate([np.zeros(0, bool), *_in_threads(judged, jobs)]))


def take(
    shards: Sequence[Shard], numbers: Numbers, columns: Sequence[str]
) -> list[tuple[str, Numbers, pa.Table]]:
    """The rows with these rising numbers, in runs that each have a split and positions in it."""

    def taken(
        shard: Shard, group: int, piece: int, first: int, at: Numbers
    ) -> tuple[str, Numbers, pa.Table]:
        rows = _read(shard, group, piece, tuple(columns))
        return shard.split, shard.start + first + at, rows.take(at)

    jobs = [
        (shards[place], group, piece, first + start, in_piece)
        for place, _, in_shard in _divided(numbers, [shard.file.rows for shard in shards])
        for group, first, in_group in _divided(in_shard, _group_rows(shards[place]))
        for piece, start, in_piece in _divided(
            in_group, [PIECE_ROWS] * (in_group[-1] // PIECE_ROWS + 1)
        )
    ]
    return _in_threads(taken, jobs)


def _divided(numbers: Numbers, sizes: Sequence[int]) -> Iterator[tuple[int, int, Numbers]]:
    """Each part that holds some of the numbers, its first number, and their offsets in it."""
    first = 0
    for place, size in enumerate(sizes):
        start, stop = np.searchsorted(numbers, [first, first + size])
        if start < stop:
            yield place, first, numbers[start:stop] - first
        first += size


def _in_threads(work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(lambda job: work(*job), jobs))


@lru_cache(4096)
def _group_rows(shard: Shard) -> list[int]:
    with open_parquet(shard.release, shard.file) as file:
        return [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]


@lru_cache(4)
def _read(shard: Shard, group: int, piece: int, columns: tuple[str, ...]) -> pa.Table:
    with open_parquet(shard.release, shard.file) as file:
        return next(islice(pieces(file, group, columns), piece, None))
