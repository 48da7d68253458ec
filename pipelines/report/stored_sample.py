"""Samples a stored release for a report, from a few row groups of each split."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.report import sample
from rlprep.pipelines.store.frames import lacking
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import REJECTED_ROW

_GROUPS = 3
_ROWS_OF_A_GROUP = 10_000

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Version:
    """A version never changes, so its samples are kept under the URL of its manifest."""

    url: str
    release: Release = field(compare=False)


def stored_sample(release: Release, split: str) -> sample.RowSample:
    """Counts of tokens are not stored, so the sample has none."""
    return _sample(_Version(release.manifest_url, release), split)


@lru_cache(32)
def _sample(version: _Version, name: str) -> sample.RowSample:
    release, split = version.release, version.release.split(name)
    measures, shown, seen = [], [], 0
    for rows in _groups(release, split.shards):
        seen += rows.height
        measures.append(sample.measures_of(sample.spread(rows, _ROWS_OF_A_GROUP)))
        shown += sample.excerpts(sample.spread(rows, _GROUPS if seen == split.published else 1))
    rejected: list[dict[str, Any]] = []
    for rows in _groups(release, split.rejected_files):
        found = Counter(row["reason"] for row in rejected)
        first = sample.first_of_each_reason(rows.filter(~pl.col("reason").is_in(list(found))))
        rejected += sample.rejected_excerpts(
            first.with_columns(lacking(REJECTED_ROW, rows.columns))
        )
    unfit = Counter[str]()
    if split.rejected.get("unfit"):
        for rows in _groups(release, split.rejected_files, ["reason", "detail"], most=None):
            unfit += sample.unfit_kinds(rows)
    return sample.RowSample(
        measures=pl.concat(measures).with_columns(tokens=None),
        shown=shown[:_GROUPS],
        rejected=rejected,
        unfit=unfit,
        is_even=len(measures) == 1 and seen == split.published,
    )


def _groups(
    release: Release,
    files: Sequence[DataFile],
    columns: list[str] | None = None,
    most: int | None = _GROUPS,
) -> Iterator[pl.DataFrame]:
    """Up to `most` row groups, spread over the files."""
    chosen = _spaced(files, most)
    for file in chosen:
        try:
            parquet = pq.ParquetFile(pa.PythonFile(_Ranges(release, file), "r"), pre_buffer=False)
            for group in _spaced(range(parquet.num_row_groups), most and most // len(chosen)):
                yield pl.DataFrame(parquet.read_row_group(group, columns))
        except (OSError, pa.ArrowException) as error:
            raise release.history.damaged(release.manifest.version, file) from error


def _spaced(items: Sequence[_Item], most: int | None) -> list[_Item]:
    count = min(len(items), most or len(items))
    return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]


class _Ranges(io.RawIOBase):
    """A stored file, of which only the parts that are read get fetched."""

    def __init__(self, release: Release, file: DataFile) -> None:
        self._release, self._file, self._at = release, file, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._file.bytes)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        start, end = self._at, self._file.bytes
        self._at = end if size < 0 else min(end, start + size)
        version = self._release.manifest.version
        return self._release.history.read_range(version, self._file, start, self._at)
