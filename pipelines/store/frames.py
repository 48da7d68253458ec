"""A release's files as polars frames."""

import io
from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from polars.io.plugins import register_io_source

from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import REJECTED_ROW, row_schema


def scan_split(release: Release, split: str) -> pl.LazyFrame:
    return _scan(release, release.split(split).shards, row_schema(release.manifest.features))


def scan_rejected(release: Release, split: str | None) -> pl.LazyFrame:
    """The rejected rows of this split, or of all splits if none is named."""
    chosen = [release.split(split)] if split else release.manifest.splits.values()
    return _scan(release, [file for each in chosen for file in each.rejected_files], REJECTED_ROW)


def _scan(release: Release, files: Sequence[DataFile], schema: pa.Schema) -> pl.LazyFrame:
    """Remote files come through the store, which knows every fsspec URL and checks checksums."""
    history, version = release.history, release.manifest.version
    if files and isinstance(history.objects, LocalObjects):
        return pl.scan_parquet([history.url(version, file.name) for file in files], glob=False)

    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for file in files:
            parquet = pq.ParquetFile(io.BytesIO(history.read_file(version, file)))
            for group in range(parquet.num_row_groups):
                rows = pl.DataFrame(parquet.read_row_group(group, columns))[:limit]
                yield rows if predicate is None else rows.filter(predicate)
                if limit is not None and (limit := limit - rows.height) == 0:
                    return

    return register_io_source(batches, schema=pl.Schema(schema))
