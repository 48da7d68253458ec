"""Computes the digest and the size of each value in a column, however deeply it is nested.

A text's digest is the XXH3-64 of its UTF-8, and a number's that of its decimal text. A list's or a
struct's is the XXH3-64 of its members' digests, each as 8 little-endian bytes.
"""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from polars_hash import NonCryptographicHashingNameSpace as Hash

# Parquet spends 4 bytes on a text's length, 8 on a number, and a little on nesting.
_BYTES_PER_VALUE = 8


def measure(values: pl.Series) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Return each value's digest and an upper bound on its bytes. Null counts as empty."""
    if values.dtype == pl.Struct:
        digests, sizes = zip(*map(measure, values.struct.unnest()), strict=True)
        bounds = np.arange(len(values) + 1) * len(digests)
        return _digest_slices(np.column_stack(digests), bounds), np.sum(sizes, axis=0)
    if values.dtype == pl.List:
        bounds = _running_total(values.list.len().fill_null(0).to_numpy())
        digest, size = measure(values.explode(empty_as_null=False, keep_nulls=False))
        return _digest_slices(digest, bounds), np.diff(_running_total(size)[bounds])
    if values.dtype == pl.Binary:
        data = values.fill_null(b"")
        return _xxh3(data), data.bin.size().cast(pl.Int64).to_numpy() + _BYTES_PER_VALUE
    texts = values.cast(pl.String).fill_null("")
    return _xxh3(texts), texts.str.len_bytes().cast(pl.Int64).to_numpy() + _BYTES_PER_VALUE


def seeded_hash(values: pl.Series, seed: int, purpose: str = "") -> pl.Series:
    """Hash each value to a pseudorandom 64-bit number, fixed by the value, seed and purpose."""
    salt = pl.repeat(f"{purpose}{seed}", len(values), eager=True)
    return pl.Series(measure(pl.DataFrame({"salt": salt, "value": values}).to_struct())[0])


def _running_total(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _digest_slices(digests: NDArray[np.uint64], bounds: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Hash each slice of `digests` that lies between two consecutive bounds."""
    buffers = [None, pa.py_buffer((bounds * 8).data), pa.py_buffer(digests.astype("<u8").data)]
    return _xxh3(pl.Series(pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)))


def _xxh3(values: pl.Series) -> NDArray[np.uint64]:
    return pl.select(Hash(pl.lit(values)).xxh3_64()).to_series().to_numpy()
