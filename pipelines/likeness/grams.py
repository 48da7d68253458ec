"""Hashes the byte n-grams of texts and computes MinHash signatures, without a Python loop."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.columnar.text import as_bytes

_WORD = 8
_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
# The hashes of this much text stay in the processor's cache.
_BYTES_AT_ONCE = 1 << 15

BINS = 64
EMPTY = np.uint16(0xFFFF)


def grams(
    texts: pl.Series, size: int, stride: int = 1
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """Return the text index and hash of every `stride`-th n-gram of `size` bytes (1 to 16)."""
    return _grams(*as_bytes(texts), size, stride)


def _grams(
    codes: NDArray[np.uint8], bounds: NDArray[np.int64], size: int, stride: int
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    data = codes[bounds[0] : bounds[-1]].tobytes() + bytes(2 * _WORD)
    bounds = bounds - bounds[0]
    counts = np.maximum((np.diff(bounds) - size) // stride + 1, 0)
    text_ids = np.repeat(np.arange(len(counts)), counts)
    starts = (
        np.arange(len(text_ids)) * stride
        + (bounds[:-1] - (np.cumsum(counts) - counts) * stride)[text_ids]
    )
    words: NDArray[np.uint64] = np.ndarray((len(data) - _WORD + 1,), "<u8", data, strides=(1,))
    hashes = (words[starts] << np.uint64(8 * max(_WORD - size, 0))) * _MIX[0]
    if size > _WORD:
        hashes = (hashes ^ hashes >> np.uint64(29)) + words[starts + size - _WORD]
    hashes = (hashes ^ hashes >> np.uint64(32)) * _MIX[1]
    return text_ids, (hashes ^ hashes >> np.uint64(32)) * _MIX[0]


def minhashes(texts: pl.Series, size: int) -> NDArray[np.uint16]:
    """Compute one-permutation MinHash: each of `BINS` bins keeps its smallest n-gram hash.

    A text is thus hashed once, rather than once for each value of its signature.
    """
    codes, bounds = as_bytes(texts)
    signatures = np.full(len(texts) * BINS, EMPTY)
    for run in bounded_slices(np.diff(bounds), _BYTES_AT_ONCE):
        text_ids, hashes = _grams(codes, bounds[run.start : run.stop + 1], size, 1)
        bins = (text_ids + run.start) * BINS + (hashes >> np.uint64(58)).astype(np.int64)
        np.minimum.at(signatures, bins, (hashes >> np.uint64(42)).astype(np.uint16))
    return signatures.reshape(-1, BINS)
