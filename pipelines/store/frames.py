"""A release's files as polars frames."""

import io
from collections.abc import Container, Iterable, Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from polars.io.plugins import register_io_source

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.parquet import pieces
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import MATCH_TEXTS, REJECTED_ROW, row_schema

WHOLE_MATCHES = [
    pl.when(pl.col("match_origin").is_not_null(), pl.col(name).ne_missing(""))
    .then(pl.coalesce(name, own))
    .alias(name)
    for name, own in MATCH_TEXTS.items()
]
"""These fill in the texts that a rejected file leaves out because they equal the row's own."""
REJECTED_TEXTS = ("question", "answer", "ground_truth", "row_id", "detail")
"""The columns of a rejected row that a search reads."""
_MOST_SOUGHT = 2_000


def holds(text: str, columns: pl.Expr) -> pl.Expr:
    """Whether any of the columns holds this very text, in any case."""
    if len(text) > _MOST_SOUGHT or text.encode(errors="replace").decode() != text:
        raise UsageError(f"Search for at most {_MOST_SOUGHT:,} characters of valid Unicode.")
    return pl.any_horizontal(columns.str.contains(f"(?i){pl.escape_regex(text)}"))


def scan_split(release: Release, split: str) -> pl.LazyFrame:
    return _scan(release, release.split(split).shards, row_schema(release.manifest.features))


def scan_rejected(release: Release, split: str | None) -> pl.LazyFrame:
    """The rejected rows of this split, or of all splits if none is named."""
    chosen = [release.split(split)] if split else release.manifest.splits.values()
    files = [file for each in chosen for file in each.rejected_files]
    return _scan(release, files, REJECTED_ROW).with_columns(WHOLE_MATCHES)


def _scan(release: Release, files: Sequence[DataFile], schema: pa.Schema) -> pl.LazyFrame:
    """Remote files come through the store, which knows every fsspec URL and checks checksums."""
    history, version = release.history, release.manifest.version
    if files and isinstance(history.objects, LocalObjects):
        rows = pl.scan_parquet([history.url(version, file.name) for file in files], glob=False)
        return rows.with_columns(lacking(schema, rows.collect_schema()))

    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for group in row_groups(release, files, schema, columns):
            rows = group[:limit]
            yield rows if predicate is None else rows.filter(predicate)
            if limit is not None and (limit := limit - rows.height) == 0:
                return

    return register_io_source(batches, schema=pl.Schema(schema))


def parquet_files(release: Release, files: Iterable[DataFile]) -> Iterator[pq.ParquetFile]:
    """Each file is read whole, and checked against its checksum, when it is reached."""
    for file in files:
        yield pq.ParquetFile(io.BytesIO(release.history.read_file(release.manifest.version, file)))


def row_groups(
    release: Release, files: Sequence[DataFile], schema: pa.Schema, columns: list[str] | None = None
) -> Iterator[pl.DataFrame]:
    for parquet in parquet_files(release, files):
        nulls = lacking(schema, parquet.schema_arrow.names)
        # A column such as `extra_info.row_id` gives `extra_info` with only that field.
        names = dict.fromkeys(name.partition(".")[0] for name in columns or schema.names)
        for group in range(parquet.num_row_groups):
            for rows in pieces(parquet, group, None if nulls else columns):
                yield pl.DataFrame(rows).with_columns(nulls).select(*names)


def lacking(schema: pa.Schema, present: Container[str]) -> list[pl.Expr]:
    """Nulls for the columns that an older release's files don't have."""
    return [pl.lit(None, t).alias(n) for n, t in pl.Schema(schema).items() if n not in present]
