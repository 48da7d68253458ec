"""Parquet files, cut between row groups."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import DataError, first_line
from pipelines.read.batch import BATCH_BYTES, BATCH_ROWS, CHUNK_BYTES, Batch, Span, require_columns
from pipelines.runs import bounded_runs
from pipelines.source import Columns, ColumnType

_READ_BUFFER_BYTES = 1 << 20


def cut(path: Path, columns: Columns) -> list[Span]:
    with _opened(path) as file:
        require_columns(file.schema_arrow.names, columns)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    return [
        Span(run.start, run.stop, sum(group.num_rows for group in groups[run]))
        for run in bounded_runs([group.total_byte_size for group in groups], CHUNK_BYTES)
    ]


def read(path: Path, span: Span, columns: Columns) -> Iterator[Batch]:
    groups = list(range(span.start, span.stop))
    with _opened(path) as file:
        size = sum(file.metadata.row_group(group).total_byte_size for group in groups)
        rows = min(max(span.rows * BATCH_BYTES // max(size, 1), 1), BATCH_ROWS)
        for batch in file.iter_batches(rows, groups, list(columns), use_threads=False):
            # Parquet readers don't check that text is UTF-8, and polars trusts them.
            batch.validate(full=True)
            frame = pl.DataFrame(batch)
            yield Batch(pl.DataFrame([_typed(frame[name], columns) for name in columns]))


def _typed(values: pl.Series, columns: Columns) -> pl.Series:
    wanted = columns[values.name]
    complaint = DataError(f"its column {values.name!r} holds {values.dtype}, not {wanted}")
    if not _has_shape(values.dtype, wanted):
        raise complaint
    if values.dtype.is_float():
        values = values.fill_nan(None)
    try:
        return values.cast(wanted)
    except pl.exceptions.PolarsError as error:
        raise complaint from error


def _has_shape(found: ColumnType, wanted: ColumnType) -> bool:
    """Polars would cast more than this: a struct to its printed form, a text to a list of one."""
    match found, wanted:
        case pl.Null(), _:
            return True
        case pl.List(inner=item) | pl.Array(inner=item), pl.List(inner=wanted_item):
            return _has_shape(item, wanted_item)
    return not found.is_nested() and not wanted.is_nested()


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # With a buffer, a column is streamed. Without, it is loaded whole for its row group.
        with pq.ParquetFile(
            path, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DataError(f"it is corrupt or not parquet ({first_line(error)})") from error
