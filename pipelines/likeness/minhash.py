"""Finds near-duplicate candidates by MinHash: for each text, the few most similar earlier ones.

A text is compared with only two others in each band's bucket: the first, and the one before it. So
the cost stays linear even when every text falls into one bucket.
"""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.likeness.grams import BINS, EMPTY, minhashes

MAX_CANDIDATES = 2

_GRAM_BYTES = 5
_MIN_SIMILARITY = 0.45
# Identical texts score above any estimate, since different texts can share a signature.
_IDENTICAL = 2.0
_PAIRS_AT_ONCE = 4_000
_ODD = np.uint64(0x9E3779B97F4A7C15)

Places = NDArray[np.intp]


def candidate_pairs(batches: Iterable[pl.Series], blocks: NDArray[np.uint64]) -> pl.DataFrame:
    """Return pairs of a `later` and an `earlier` index of similar texts in the same block."""
    signatures, digests = np.empty((len(blocks), BINS), np.uint16), np.empty(len(blocks), np.uint64)
    start = 0
    for texts in batches:
        batch = slice(start, start := start + len(texts))
        signatures[batch], digests[batch] = minhashes(texts, _GRAM_BYTES), measure(texts)[0]

    best = np.full((len(blocks), MAX_CANDIDATES), -1)
    scores = np.zeros((len(blocks), MAX_CANDIDATES), np.float32)
    # Rows of one template meet the same neighbour in many bands, and a pair can win only once.
    tried = np.full((2, len(blocks)), -1)
    # Four values make a band. The last band is constant, so neighbours in a block are compared.
    for band in (digests, *signatures.view(np.uint64).T, np.zeros_like(blocks)):
        for side, later, earlier in _neighbours(band * _ODD + blocks):
            is_new = np.flatnonzero(tried[side].take(later) != earlier)
            later, earlier = later[is_new], earlier[is_new]
            tried[side][later] = earlier
            score = _jaccard(signatures.take(later, 0), signatures.take(earlier, 0))
            score[digests[later] == digests[earlier]] = _IDENTICAL
            lowest = reduce(np.minimum, scores.take(later, 0).T)
            wins = np.flatnonzero((score >= _MIN_SIMILARITY) & (score > lowest))
            later, earlier, score = later[wins], earlier[wins], score[wins]
            is_held = reduce(np.logical_or, earlier == best.take(later, 0).T)
            wins = np.flatnonzero(~is_held & (blocks[later] == blocks[earlier]))
            slot = later[wins], scores.take(later[wins], 0).argmin(axis=1)
            best[slot], scores[slot] = earlier[wins], score[wins]
    is_found = best >= 0
    pairs = pl.DataFrame({"later": np.nonzero(is_found)[0], "earlier": best[is_found]})
    return pairs.sort("later", "earlier")


def _neighbours(buckets: NDArray[np.uint64]) -> Iterator[tuple[int, Places, Places]]:
    """Pair each index with the first of its bucket, then with the one before it, in batches."""
    order = pl.Series(buckets).to_frame("bucket").with_row_index()
    order = order.sort("bucket", maintain_order=True)
    places, ordered = order["index"].to_numpy().astype(np.intp), order["bucket"].to_numpy()
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    firsts = places[is_first][np.cumsum(is_first) - 1]
    followers = np.flatnonzero(~is_first)
    for start in range(0, len(followers), _PAIRS_AT_ONCE):
        some = followers[start : start + _PAIRS_AT_ONCE]
        yield 0, places[some], firsts[some]
        yield 1, places[some], places[some - 1]


def _jaccard(ours: NDArray[np.uint16], theirs: NDArray[np.uint16]) -> NDArray[np.float32]:
    """Estimate the Jaccard similarity of two texts' n-grams from their signatures."""
    used = _count(np.minimum(ours, theirs) != EMPTY)
    differing = _count(ours != theirs)
    return np.asarray(1 - differing / np.maximum(used, 1), np.float32)


def _count(bins: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Count the true bins of each signature, several times as fast as `np.count_nonzero`."""
    return np.bitwise_count(np.packbits(bins).view(np.uint64))
