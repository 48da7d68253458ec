"""Transforms a whole column of strings at once, mostly by working on its UTF-8 buffer."""

from collections.abc import Iterable
from typing import TypeVar, cast

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray


def as_bytes(texts: pl.Series) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return the concatenated bytes and the offsets between strings. Null counts as empty."""
    array = texts.fill_null("").rechunk().to_arrow().cast(pa.large_string())
    _, offsets, data = cast(list[bytes], array.buffers())
    bounds = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return np.frombuffer(data, np.uint8), bounds


def without_ascii_spaces(texts: pl.Series) -> pl.Series:
    """Remove ASCII whitespace, twice as fast as `str.replace_all` does."""
    codes, bounds = as_bytes(texts)
    is_space = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
    bounds = bounds - np.searchsorted(np.flatnonzero(is_space), bounds)
    kept = pl.Series(codes).filter(pl.Series(~is_space)).to_numpy()
    buffers = [None, pa.py_buffer(bounds.data), pa.py_buffer(kept.data)]
    compact = pl.Series(texts.name, pa.Array.from_buffers(pa.large_string(), len(texts), buffers))
    return compact.set(texts.is_null(), None) if texts.has_nulls() else compact


Texts = TypeVar("Texts", pl.Expr, pl.Series)


def rewritten(texts: Texts, rewrites: Iterable[tuple[str, str]]) -> Texts:
    for pattern, replacement in rewrites:
        texts = texts.str.replace_all(pattern, replacement)
    return texts
