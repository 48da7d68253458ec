"""Reads parquet files, cut between row groups."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats.batch import BATCH_BYTES, BATCH_ROWS, CHUNK_BYTES, Batch, Span
from rlprep.pipelines.read.formats.columns import locate, require_columns
from rlprep.pipelines.read.formats.labels import (
    class_names,
)
from rlprep.pipelines.read.formats.typed_columns import typed_batch
from rlprep.pipelines.runner import worker_count
from rlprep.pipelines.source import Columns, Record

_READ_BUFFER_BYTES = 1 << 20
_READ_ROWS = 128
"""The most rows in a read of unknown size. Rows that were small so far may be large from here."""
_LONG_READ_ROWS = 2048
_LARGE_GROUP_BYTES = 1 << 30
_FEW_VALUES = 50_000
"""For a row group with fewer values, reading its dictionaries costs more than long reads save."""


def cut(path: Path, columns: Columns) -> list[Span]:
    with _opened(path) as file:
        require_columns(file.schema_arrow.names, columns)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    spans, is_short_of_groups = [], len(groups) < 4 * worker_count()
    for bounds in bounded_slices([group.total_byte_size for group in groups], CHUNK_BYTES):
        start, stop = bounds.start, bounds.stop
        rows = sum(group.num_rows for group in groups[bounds])
        # A row group can't be entered midway. But reading is a small part of the work, so several
        # workers share a large one, each reading past the rows of those before it.
        shares = -(-groups[start].total_byte_size // CHUNK_BYTES) if is_short_of_groups else 1
        size = max(-(-rows // max(min(shares, worker_count()), 1)), 1)
        spans += [Span(start, stop, min(size, rows - skip), skip) for skip in range(0, rows, size)]
    return spans


def names(path: Path, columns: Columns) -> list[str]:
    with _opened(path) as file:
        return list(file.schema_arrow.names)


def read(path: Path, span: Span, columns: Columns) -> Iterator[Batch]:
    with _opened(path) as file:
        paths = {name: locate(name, file.schema_arrow.names) for name in columns}
        outer = {name: path[0] for name, path in paths.items() if path}
        metadata = file.schema_arrow.metadata
        labels = {name: class_names(metadata, path) for name, path in paths.items() if path}
        for table in bounded_tables(_pieces(path, file, span, [*dict.fromkeys(outer.values())])):
            yield typed_batch(pl.DataFrame(table).rechunk(), columns, paths, labels)


def records(path: Path | IO[bytes], span: Span) -> Iterator[list[Record | str]]:
    with _opened(path) as file:
        for table in bounded_tables(_pieces(path, file, span, file.schema_arrow.names)):
            yield [*table.to_pylist(maps_as_pydicts="lossy")]


def bounded_tables(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Join small pieces and cut large ones, to give valid tables of about `BATCH_BYTES`."""
    held: list[pa.RecordBatch] = []
    size = rows = 0
    for whole in pieces:
        for piece, piece_bytes in _halved(whole):
            held.append(piece)
            size, rows = size + piece_bytes, rows + len(piece)
            if size >= BATCH_BYTES or rows >= BATCH_ROWS:
                yield _validated(held)
                held, size, rows = [], 0, 0
    if rows:
        yield _validated(held)


def _halved(piece: pa.RecordBatch) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Yield parts of at most half a batch, with their sizes."""
    size, middle = piece.get_total_buffer_size(), len(piece) // 2
    if size > BATCH_BYTES // 64:  # The exact size is slow to find, so small pieces go without.
        size = piece.nbytes
    # A dictionary counts in full for every slice, so halving doesn't always help.
    if size <= BATCH_BYTES // 2 or not middle or _smaller_half(piece) > size - BATCH_BYTES // 8:
        yield piece, size
    else:
        yield from _halved(piece[:middle])
        yield from _halved(piece[middle:])


def _smaller_half(piece: pa.RecordBatch) -> int:
    middle = len(piece) // 2
    return int(min(piece[:middle].nbytes, piece[middle:].nbytes))


def _validated(pieces: list[pa.RecordBatch]) -> pa.Table:
    table = pa.Table.from_batches(pieces)
    table.validate(full=True)  # Readers don't check that text is UTF-8, and polars trusts them.
    return table


def _pieces(
    path: Path | IO[bytes], file: pq.ParquetFile, span: Span, columns: list[str]
) -> Iterator[pa.RecordBatch]:
    """Yield the span's rows, in reads that grow while rows prove small.

    The sizes in the file's metadata are no guide, since a repeated large value is stored once.
    """
    groups = list(range(span.start, span.stop))
    place, most = -span.skip, _most_rows(path, file, groups, columns)
    for piece in file.iter_batches(1, groups, columns, use_threads=False):
        fitting = piece.num_rows * BATCH_BYTES // 4 // max(piece.get_total_buffer_size(), 1)
        file.reader.set_batch_size(max(min(fitting, piece.num_rows * 8, most), 1))
        if place + piece.num_rows > 0:
            yield piece.slice(max(-place, 0), span.rows - max(place, 0))
        if (place := place + piece.num_rows) >= span.rows:
            return


def _most_rows(
    path: Path | IO[bytes], file: pq.ParquetFile, groups: list[int], columns: list[str]
) -> int:
    """Return how many rows are safe in one read. It is more where no value can be large.

    A value is stored in full, which its row group's size counts, or in a column's dictionary.
    """
    stored = [file.metadata.row_group(group) for group in groups]
    values = sum(group.num_rows * group.num_columns for group in stored) // len(groups)
    if values < _FEW_VALUES or max(g.total_byte_size for g in stored) > _LARGE_GROUP_BYTES:
        return _READ_ROWS
    leaves = [file.schema.column(leaf).path for leaf in range(len(file.schema))]
    widest = 1
    try:
        probe = pq.ParquetFile(
            path,
            metadata=file.metadata,
            read_dictionary=leaves,
            buffer_size=_READ_BUFFER_BYTES,
            pre_buffer=False,
        )
        for group in groups:
            for first in islice(probe.iter_batches(1, [group], columns, use_threads=False), 1):
                widest = max(widest, sum(map(_widest_value, first.columns)))
    except (pa.ArrowException, OSError, KeyError):  # Some encodings can't give a dictionary.
        return _READ_ROWS
    return max(min(BATCH_BYTES // widest, _LONG_READ_ROWS), _READ_ROWS)


def _widest_value(values: Any) -> int:
    """The size of the largest value in a column's dictionary. A list counts as one item."""
    if pa.types.is_dictionary(values.type):
        return int(pc.max(pc.binary_length(values.dictionary)).as_py() or 0)
    if pa.types.is_struct(values.type):
        return sum(map(_widest_value, values.flatten()))
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        return _widest_value(values.values) if len(values.values) else BATCH_BYTES
    return 8 if pa.types.is_primitive(values.type) else BATCH_BYTES


@contextmanager
def _opened(path: Path | IO[bytes]) -> Iterator[pq.ParquetFile]:
    try:
        # With a buffer, a column is streamed. Without, it is loaded whole for its row group.
        with pq.ParquetFile(
            path, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DataError(f"it is corrupt or not parquet ({first_line(error)})") from error
