"""`limit`, `validation_share`, and the keys that a mix gives to its members."""

import json

import pytest

from rlprep.pipelines.errors import UsageError
from tests.pipelines.building import published, rejected
from tests.pipelines.curate.mixing import dataset, infos, mixed, outcome, shares, sums
from tests.support.upstream import write_jsonl


def ids(release, split="train"):
    return set(infos(release, "row_id", split))


def test_a_limit_counts_curated_rows_and_spares_evaluation(tmp_path):
    data = dataset(tmp_path, "a", sums(0, 30) * 2, test=sums(0, 12), limit=10)
    release = outcome(tmp_path, **data).release
    assert (len(ids(release)), len(ids(release, "test"))) == (10, 12)
    details = [detail for _, reason, detail in rejected(release) if reason == "not_sampled"]
    assert details == ["'limit' takes 10 of the 18 training rows of acme/a"] * 8


@pytest.mark.slow
def test_a_limit_follows_the_seed_and_not_the_order_or_size_of_the_input(tmp_path):
    def taken(rows, **keys):
        return ids(outcome(tmp_path, **dataset(tmp_path, "a", rows, **keys)).release)

    first = taken(sums(0, 60), limit=20)
    assert len(first - taken(sums(0, 62)[::-1], limit=20)) <= 2
    assert first != taken(sums(0, 60), limit=20, seed=1)
    assert len(taken(sums(0, 60), limit=61)) == 60


@pytest.mark.slow
def test_training_splits_share_a_limit_and_none_is_emptied(tmp_path):
    data = dataset(tmp_path, "a", sums(0, 90), test=sums(100, 1), roles={"test": "training"})
    release = outcome(tmp_path, **data, limit=3).release
    assert (len(ids(release)), len(ids(release, "test"))) == (2, 1)
    with pytest.raises(UsageError, match="each of the 2 training splits"):
        outcome(tmp_path, **data, limit=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("of_a", "of_b", "limit", "expected"),
    [
        ({"limit": 4}, {}, None, (4, 10)),
        ({"limit": 10}, {}, 6, (3, 3)),
        ({"weight": 1}, {"weight": 3}, 8, (2, 6)),
        ({"rows": 8}, {"rows": 4}, 6, (4, 2)),
        ({}, {}, 99, (20, 10)),
    ],
)
def test_limits_in_a_mix(tmp_path, of_a, of_b, limit, expected):
    a, b = dataset(tmp_path, "a", sums(0, 20)), dataset(tmp_path, "b", sums(100, 10))
    counts = shares(mixed(tmp_path, a | of_a, b | of_b, limit=limit))
    assert (counts["acme/a"], counts["acme/b"]) == expected


def test_a_validation_share_leaves_the_test_rows_alone(tmp_path):
    data = dataset(tmp_path, "a", sums(0, 300), test_share=0.5)
    before = outcome(tmp_path, **data).release
    release = outcome(tmp_path, **data, validation_share=0.3, limit=5).release
    assert ids(release, "test") == ids(before, "test")
    assert 70 < len(ids(release, "validation")) < 110
    assert ids(release) < ids(before) - ids(release, "validation")
    assert set(infos(release, "split", "validation")) == {"validation"}
    assert release.val_files == release.files("validation")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"test_share": 0.7}, "leave no training rows"),
        ({"validation": sums(50, 1)}, "has a split 'validation' already"),
        ({"split": ["train"]}, "can't go with 'split'"),
    ],
)
def test_a_validation_share_that_clashes_is_refused(tmp_path, keys, message):
    with pytest.raises(UsageError, match=message):
        outcome(tmp_path, **dataset(tmp_path, "a", sums(0, 9), **keys), validation_share=0.3)


@pytest.mark.slow
def test_the_seed_of_a_mix_moves_validation_rows_but_no_test_rows(tmp_path):
    a = dataset(tmp_path, "a", sums(0, 80), test_share=0.2)
    plain, seeded, own = (
        mixed(tmp_path, member, validation_share=0.2, seed=seed)
        for member, seed in ((a, 0), (a, 7), (a | {"seed": 0}, 7))
    )
    assert ids(plain, "test") == ids(seeded, "test")
    assert ids(own, "validation") == ids(plain, "validation") != ids(seeded, "validation")


@pytest.mark.slow
def test_the_filters_of_a_mix_and_of_a_member_recipe_both_apply(tmp_path):
    data = dataset(tmp_path, "a", sums(0, 9))
    every = infos(outcome(tmp_path, **data).release, "row_id")
    own, top = (
        str(write_jsonl(tmp_path / f"{n}.jsonl", [{"row_id": every[n], "action": "ban"}]))
        for n in (3, 4)
    )
    keys = {"where": "ground_truth <> '1' OR question = ''", "edits": own, "examples": []}
    (recipe := tmp_path / "a.yaml").write_text(json.dumps(data | keys))
    shared = {"where": "ground_truth <> '2'", "edits": top}
    examples = [{"question": "Two and two?", "response": "4"}]
    result = outcome(tmp_path, mix=[{"dataset": str(recipe)}], examples=examples, **shared)
    assert ids(result.release) == {every[2], *every[5:]}
    assert {len(row["prompt"]) for row in published(result.release)} == {1}
    assert "acme/a has its own 'examples', so the mix's doesn't apply to it." in result.warnings
