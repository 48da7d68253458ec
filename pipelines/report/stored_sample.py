"""Samples a stored release for a report, from a few row groups of each split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import polars as pl

from rlprep.pipelines.report import sample
from rlprep.pipelines.store.frames import lacking
from rlprep.pipelines.store.parquet import pieces
from rlprep.pipelines.store.ranges import open_parquet
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import REJECTED_ROW

_GROUPS = 3
_ROWS_OF_A_GROUP = 10_000

_Item = TypeVar("_Item")


def stored_sample(release: Release, name: str) -> sample.RowSample:
    """The sample of the split with this name. Counts of tokens are not stored, so it has none."""
    split = release.split(name)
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
            unfit += sample.count_unfit(rows)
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
        with open_parquet(release, file) as parquet:
            for group in _spaced(range(parquet.num_row_groups), most and most // len(chosen)):
                yield from map(pl.DataFrame, islice(pieces(parquet, group, columns), most and 1))


def _spaced(items: Sequence[_Item], most: int | None) -> list[_Item]:
    count = min(len(items), most or len(items))
    return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]
