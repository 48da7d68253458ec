"""Cuts rows into files and row groups by their size, and encodes them."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.store.parquet import parquet_writer

# A writer holds one row group uncompressed, and a row group of 2 GiB would fail to load.
ROW_GROUP_BYTES = 16 << 20
# Room in each row for `dataset_version` and filled-in groups, or for a rejected row's detail.
_LATE_BYTES = 256


def sizes(keys: pl.DataFrame) -> NDArray[np.int64]:
    return keys["bytes"].to_numpy().astype(np.int64) + _LATE_BYTES


def slices(keys: pl.DataFrame, limit: int) -> Iterator[pl.DataFrame]:
    return (keys[run] for run in bounded_slices(sizes(keys), limit))


def encoded(schema: pa.Schema, row_groups: Iterable[pa.Table]) -> bytes:
    sink = pa.BufferOutputStream()
    with parquet_writer(sink, schema) as writer:
        for rows in row_groups:
            writer.write_table(rows)
    return sink.getvalue().to_pybytes()
