import numpy as np
import polars as pl
import pytest

from rlprep.pipelines.likeness import minhash
from rlprep.pipelines.likeness.minhash import MAX_CANDIDATES, candidate_pairs

TEMPLATE = "atravellersetsoutfromthetownof{}andwalksalongtheriverhowoftendoesshepassthemill"
# The digest, sixteen bands and the constant one, with two neighbours in each.
MOST_ESTIMATES = 2 * 18


def one_template(count):
    names = pl.int_range(count).cast(pl.String).str.replace_many([*"0123456789"], [*"bcdfghjklm"])
    return pl.select(pl.format(TEMPLATE, names)).to_series()


@pytest.mark.slow
def test_work_stays_linear_when_100_000_texts_share_a_template(monkeypatch):
    estimates, estimate = [], minhash._jaccard
    monkeypatch.setattr(
        minhash, "_jaccard", lambda a, b: estimates.append(len(a)) or estimate(a, b)
    )
    texts = one_template(100_000)
    texts = texts.append(texts[54_321:54_322])
    pairs = candidate_pairs([texts], np.zeros(len(texts), np.uint64))
    assert 0 < sum(estimates) <= MOST_ESTIMATES * len(texts)
    assert pairs["later"].value_counts()["count"].max() == MAX_CANDIDATES
    assert (100_000, 54_321) in pairs.tail(MAX_CANDIDATES).rows()


def test_texts_of_different_blocks_are_never_paired():
    blocks = np.array([1, 2, 1], np.uint64)
    assert candidate_pairs([pl.Series([TEMPLATE] * 3)], blocks).rows() == [(2, 0)]


@pytest.mark.parametrize("size", [1, 7, 64])
def test_the_pairs_do_not_depend_on_the_batches(monkeypatch, size):
    texts, blocks = one_template(200), np.arange(200, dtype=np.uint64) % np.uint64(3)
    whole = candidate_pairs([texts], blocks)
    monkeypatch.setattr(minhash, "_PAIRS_AT_ONCE", size)
    assert candidate_pairs((texts[n : n + size] for n in range(0, 200, size)), blocks).equals(whole)
