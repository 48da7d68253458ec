"""MinHash candidates: for each text, a fixed few earlier ones that are most like it.

A text meets only two others in each band's bucket, the first and the one before it. So the cost
stays linear even when every text falls into one bucket.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.likeness.grams import BINS, EMPTY, minhashes

RIVALS = 2

_GRAM_BYTES = 5
_LEAST_LIKENESS = 0.45
# Above any estimate, since different texts can have one signature.
_IDENTICAL = 2.0
_PAIRS_AT_ONCE = 50_000
_ODD = np.uint64(0x9E3779B97F4A7C15)

Places = NDArray[np.intp]


def rivals(batches: Iterable[pl.Series], kin: NDArray[np.uint64]) -> pl.DataFrame:
    """Pairs of a `later` and an `earlier` place among solid texts, both of the same `kin`."""
    signatures, digests = np.empty((len(kin), BINS), np.uint16), np.empty(len(kin), np.uint64)
    start = 0
    for texts in batches:
        run = slice(start, start := start + len(texts))
        signatures[run], digests[run] = minhashes(texts, _GRAM_BYTES), measure(texts)[0]

    best = np.full((len(kin), RIVALS), -1)
    scores = np.zeros((len(kin), RIVALS), np.float32)
    # Four values make a band. The last, constant one lets a few rows of one kin meet in any case.
    for band in (digests, *signatures.view(np.uint64).T, np.zeros_like(kin)):
        for later, earlier in _neighbours(band * _ODD + kin):
            is_new = (kin[later] == kin[earlier]) & (best[later] != earlier[:, None]).all(axis=1)
            later, earlier = later[is_new], earlier[is_new]
            score = _likeness(signatures[later], signatures[earlier])
            score[digests[later] == digests[earlier]] = _IDENTICAL
            worst = scores[later].argmin(axis=1)
            wins = (score >= _LEAST_LIKENESS) & (score > scores[later, worst])
            slot = later[wins], worst[wins]
            best[slot], scores[slot] = earlier[wins], score[wins]
    is_found = best >= 0
    pairs = pl.DataFrame({"later": np.nonzero(is_found)[0], "earlier": best[is_found]})
    return pairs.sort("later", "earlier")


def _neighbours(buckets: NDArray[np.uint64]) -> Iterator[tuple[Places, Places]]:
    """Each place with the first of its bucket, then with the one before it, in slices."""
    order = pl.Series(buckets).to_frame("bucket").with_row_index()
    order = order.sort("bucket", maintain_order=True)
    places, ordered = order["index"].to_numpy().astype(np.intp), order["bucket"].to_numpy()
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    firsts = places[is_first][np.cumsum(is_first) - 1]
    followers = np.flatnonzero(~is_first)
    for start in range(0, len(followers), _PAIRS_AT_ONCE):
        some = followers[start : start + _PAIRS_AT_ONCE]
        yield places[some], firsts[some]
        yield places[some], places[some - 1]


def _likeness(ours: NDArray[np.uint16], theirs: NDArray[np.uint16]) -> NDArray[np.float32]:
    """An estimate of the share of grams that two texts have in common."""
    used = np.count_nonzero(np.minimum(ours, theirs) != EMPTY, axis=1)
    differing = np.count_nonzero(ours != theirs, axis=1)
    return np.asarray(1 - differing / np.maximum(used, 1), np.float32)
