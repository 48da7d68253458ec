"""How every parquet file that we publish is encoded."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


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
