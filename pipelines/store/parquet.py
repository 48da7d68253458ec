"""How shards are encoded, and how a stored file is read in pieces of bounded size."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PIECE_ROWS = 1 << 16
"""Only a row group of repeated, rejected rows has more, and it grows large when it is read."""


def parquet_writer(sink: pa.NativeFile | Path, schema: pa.Schema) -> pq.ParquetWriter:
    # Dictionaries and statistics cost time on long, distinct texts, and no reader needs them.
    return pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=1,
        data_page_size=128 << 10,  # Small enough to stay in the cache while it is compressed.
        use_dictionary=False,
        write_statistics=False,
    )


def pieces(
    file: pq.ParquetFile, group: int, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """A row group, in tables of `PIECE_ROWS`. A column that the file lacks is left out."""
    names = None if columns is None else list(columns)
    for rows in file.iter_batches(PIECE_ROWS, [group], names, use_threads=False):
        yield pa.Table.from_batches([rows])
