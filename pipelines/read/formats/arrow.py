"""Converts an Arrow file, in the stream or the file format, to parquet, which can be cut."""

import mmap
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats.columns import locate, reads_whole_rows, require_columns
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.formats.packed import check_unpacked
from rlprep.pipelines.read.formats.parquet import bounded_tables

MAGIC = (b"ARROW1\0\0", b"\xff\xff\xff\xff")
"""The first bytes of the file format, and of the stream format."""


def as_parquet(path: Path, reading: ReadOptions, limit: int, scratch: Path) -> Path:
    """Copy the wanted columns with the schema's metadata, which names the class labels."""
    if not path.stat().st_size:
        raise DataError("it is empty")
    # The file is mapped, because a single batch may hold all of it.
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    copy, columns = scratch / uuid.uuid4().hex, reading.columns
    try:
        schema, batches = _opened(mapped)
        require_columns(schema.names, columns)
        reading.note_names(schema.names)
        wanted = {found[0] for name in columns if (found := locate(name, schema.names))}
        is_whole = reads_whole_rows(columns) or not wanted
        kept = [place for place, name in enumerate(schema.names) if is_whole or name in wanted]
        metadata: dict[bytes | str, bytes | str] = dict((schema.metadata or {}).items())
        schema = pa.schema([schema.field(place) for place in kept], metadata)
        pieces = (batch.select(kept) for batch in _within(batches, max(limit, len(mapped))))
        with pq.ParquetWriter(copy, schema, compression="none", write_statistics=False) as writer:
            for table in bounded_tables(pieces):
                writer.write_table(table)
                mapped.madvise(mmap.MADV_DONTNEED)
    except pa.ArrowNotImplementedError as error:
        raise DataError(
            f"it has a type that can't be read ({first_line(error)}). Save it without that column"
        ) from error
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):  # The scratch folder is at fault, and not the file.
            raise
        raise DataError(f"it is corrupt or not Arrow ({first_line(error)})") from error
    return copy


def _opened(mapped: mmap.mmap) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if mapped[: len(MAGIC[0])] != MAGIC[0]:
        stream = pa.ipc.open_stream(pa.py_buffer(mapped))
        return stream.schema, stream
    file = pa.ipc.open_file(pa.py_buffer(mapped))
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def _within(batches: Iterable[pa.RecordBatch], limit: int) -> Iterator[pa.RecordBatch]:
    """Pass the batches on while their size is within the limit, since they may be compressed."""
    size = 0
    for batch in batches:
        batch.validate()
        check_unpacked(size := size + batch.nbytes, limit)
        yield batch
