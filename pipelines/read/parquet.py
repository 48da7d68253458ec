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
    with _opened(path) as file:
        for table in _tables(file, span, list(columns)):
            # Parquet readers don't check that text is UTF-8, and polars trusts them.
            table.validate(full=True)
            frame = pl.DataFrame(table).rechunk()
            yield Batch(pl.DataFrame([_typed(frame[name], columns) for name in columns]))


def _tables(file: pq.ParquetFile, span: Span, columns: list[str]) -> Iterator[pa.Table]:
    """Batches of about `BATCH_BYTES`, put together from pieces that grow while rows prove small.

    The file's own sizes don't tell: a large value that repeats is stored once.
    """
    groups = list(range(span.start, span.stop))
    held: list[pa.RecordBatch] = []
    for piece in file.iter_batches(1, groups, columns, use_threads=False):
        held.append(piece)
        fitting = piece.num_rows * BATCH_BYTES // 4 // max(piece.nbytes, 1)
        file.reader.set_batch_size(max(min(fitting, piece.num_rows * 8, BATCH_ROWS // 4), 1))
        if sum(p.nbytes for p in held) >= BATCH_BYTES or sum(map(len, held)) >= BATCH_ROWS:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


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
