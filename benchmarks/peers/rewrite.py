"""The floor: read the text and write it again, with pyarrow's defaults and no transform."""

import sys
from pathlib import Path

import pyarrow.parquet as pq

source, target = map(Path, sys.argv[1:])
for path in source.rglob("*.parquet"):
    file = pq.ParquetFile(path)
    with pq.ParquetWriter(target / path.name, file.schema_arrow) as writer:
        for group in range(file.num_row_groups):
            writer.write_table(file.read_row_group(group))
