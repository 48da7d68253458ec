"""Mixes."""

import json
from collections import Counter

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.read.formats import jsonl
from rlprep.pipelines.rollouts.calls import Call
from rlprep.pipelines.rollouts.trace import Tracer
from tests.pipelines.building import GSM8K, published, rejected
from tests.pipelines.curate.mixing import dataset, infos, mixed, outcome, shares, sums
from tests.support.upstream import gsm8k_repo, gsm8k_rows


@pytest.fixture
def a(tmp_path):
    return dataset(tmp_path, "a", sums(0, 20))


@pytest.fixture
def b(tmp_path):
    return dataset(tmp_path, "b", sums(100, 10))


@pytest.mark.parametrize(
    ("of_a", "of_b", "rows", "expected"),
    [
        ({}, {}, None, (20, 10)),
        ({}, {}, 9, (6, 3)),
        ({"weight": 1}, {"weight": 2}, 10, (3, 7)),
        ({"weight": 0.1}, {"weight": 0.2}, None, (5, 10)),
        ({"rows": 4}, {"rows": 9}, None, (4, 9)),
        ({"rows": 4}, {"weight": 1}, 11, (4, 7)),
        ({"weight": 1}, {"weight": 1, "repeat": True}, None, (20, 20)),
    ],
)
def test_counts_are_exact(tmp_path, a, b, of_a, of_b, rows, expected):
    release = mixed(tmp_path, a | of_a, b | of_b, rows=rows)
    assert (shares(release)["acme/a"], shares(release)["acme/b"]) == expected
    assert infos(release, "index") == list(range(sum(expected)))


def test_too_few_rows_are_an_error_that_names_the_member(tmp_path, a, b):
    with pytest.raises(DataError, match=r"needs 11 rows of acme/b, which has 10 .*repeat: true"):
        mixed(tmp_path, a, b | {"rows": 11})


def test_repeats_are_spread_evenly_and_each_has_its_own_index(tmp_path, b):
    release = mixed(tmp_path, b | {"rows": 25, "repeat": True})
    assert Counter(Counter(infos(release, "origin")).values()) == {2: 5, 3: 5}
    assert infos(release, "index") == list(range(25))


def test_a_share_of_less_than_one_row_is_warned_about(tmp_path, a, b):
    result = outcome(tmp_path, mix=[a | {"weight": 100}, b | {"weight": 1}], rows=5)
    assert result.warnings == ("The mix has no row of acme/b: its share comes to less than one.",)


def test_the_seed_decides_the_rows_and_chunking_does_not(tmp_path, a, b, monkeypatch):
    first, other = (mixed(tmp_path, a, b, rows=12, seed=seed) for seed in (1, 2))
    assert set(infos(first, "origin")) != set(infos(other, "origin"))
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 200)
    again = mixed(tmp_path, a, b, rows=12, seed=1, shard_bytes=1024)
    assert published(again) == published(first)


def test_a_rerun_is_unchanged_until_a_member_changes(tmp_path, a, b):
    def status():
        return outcome(tmp_path, mix=[a, b], store=str(tmp_path / "store")).status

    assert [status(), status()] == ["published", "unchanged"]
    dataset(tmp_path, "b", sums(100, 11))
    assert status() == "published"


def test_members_are_shuffled_across_shards(tmp_path):
    members = [dataset(tmp_path, name, sums(n * 100, 60)) for n, name in enumerate("ab")]
    *full, _ = mixed(tmp_path, *members, shard_bytes=12_000).train_files
    assert len(full) > 2
    for file in full:
        assert set(pq.read_table(file)["data_source"].to_pylist()) == {"acme/a", "acme/b"}


def test_duplicates_across_members_go_before_sampling(tmp_path, a):
    release = mixed(tmp_path, a | {"rows": 2}, dataset(tmp_path, "c", sums(19, 4), rows=3))
    assert (0, "duplicate", "repeats acme/a train row 19") in rejected(release)
    assert {f"acme/c:default:train:{n}" for n in (1, 2, 3)} < set(infos(release, "origin"))


def test_a_member_with_nothing_of_its_own_is_an_error(tmp_path, a):
    with pytest.raises(DataError, match="no row of acme/c is left after curation"):
        mixed(tmp_path, a, dataset(tmp_path, "c", sums(0, 3)))


@pytest.mark.parametrize("split", [(), "train"])
def test_no_member_trains_on_anothers_evaluation_rows(tmp_path, a, split):
    release = mixed(tmp_path, a, dataset(tmp_path, "c", sums(50, 2), test=sums(3, 1), split=split))
    assert rejected(release) == [(3, "contaminated", "leaks from acme/c test row 0")]


def test_a_question_leaks_between_a_choice_and_its_free_form(tmp_path):
    def choices(start, count):
        return [{"q": row["q"], "o": [row["a"], "-1"], "a": "A"} for row in sums(start, count)]

    free = dataset(tmp_path, "free", sums(0, 3), test=sums(10, 1))
    quiz = dataset(tmp_path, "quiz", choices(10, 3), test=choices(2, 1), options="o")
    assert rejected(mixed(tmp_path, free, quiz | {"scorer": "choice"})) == [
        (2, "contaminated", "leaks from acme/quiz test row 0"),
        (0, "contaminated", "leaks from acme/free test row 0"),
    ]


def test_rows_that_a_member_holds_out_stay_out_of_training(tmp_path, a):
    holder = dataset(tmp_path, "c", sums(0, 40), test_share=0.3)
    alone, release = outcome(tmp_path, **holder).release, mixed(tmp_path, a, holder)
    assert infos(release, "row_id", "test") == infos(alone, "row_id", "test")
    assert not set(infos(release, "row_id")) & set(infos(release, "row_id", "test"))


def test_val_files_cover_every_member(tmp_path):
    release = mixed(
        tmp_path,
        dataset(tmp_path, "a", sums(0, 2), test=sums(10, 2)),
        dataset(tmp_path, "b", sums(20, 2), validation=sums(30, 3)),
        dataset(tmp_path, "c", sums(40, 2), test=sums(50, 1)),
    )
    sources = [s for f in release.val_files for s in pq.read_table(f)["data_source"].to_pylist()]
    assert Counter(sources) == {"acme/a": 2, "acme/b": 3, "acme/c": 1}
    assert infos(release, "index", "test") == [0, 1, 2]


def test_a_benchmark_is_refused_as_a_member(tmp_path, a):
    with pytest.raises(UsageError, match="MATH-500 has no training split to mix"):
        mixed(tmp_path, a, {"dataset": "HuggingFaceH4/MATH-500", "sample": True})


def test_a_members_own_wording_wins_over_the_mixs(tmp_path, a, b):
    release = mixed(tmp_path, a, b | {"system": "Own."}, system="Shared.")
    systems = {row["data_source"]: row["prompt"][0]["content"] for row in published(release)}
    assert systems == {"acme/a": "Shared.", "acme/b": "Own."}


def test_a_member_may_be_a_recipe_without_steps_of_its_own(cli, tmp_path, a, b):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/a.yaml").write_text(json.dumps(a))
    mix = {"name": "acme/mix", "mix": [{"dataset": "a.yaml", "rows": 3}, b]}
    (tmp_path / "recipes/mix.yaml").write_text(json.dumps(mix))
    assert cli("build", "recipes/mix.yaml", "--json").json["splits"]["train"]["published"] == 13
    (tmp_path / "recipes/a.yaml").write_text(json.dumps(a | {"near_dedup": True}))
    refused = cli("build", "recipes/mix.yaml")
    assert refused.code == 2
    assert "Build it, and name its release here" in " ".join(refused.stderr.split())


@pytest.mark.parametrize("source", ["openai/gsm8k.tool", "hiyouga/geometry3k", "allenai/ai2_arc"])
def test_a_pinned_release_gives_the_rows_that_its_source_gives(tmp_path, source):
    def rows(member):
        found = published(mixed(tmp_path, member, store=store))
        return [row | {"extra_info": row["extra_info"] | {"dataset_version": ""}} for row in found]

    store = str(tmp_path / "store")
    label = outcome(tmp_path, dataset=source, sample=True, name="acme/s", store=store).release.label
    assert rows({"dataset": label}) == rows({"dataset": source, "sample": True})


def test_a_row_is_traced_through_a_release_to_its_upstream_commit(tmp_path, hub):
    gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(3), test=gsm8k_rows(1, 1000))
    (hub.root / "acme").mkdir()
    dataset(hub.root / "acme", "sums", sums(50, 3))
    store = str(tmp_path / "store")
    own = {"from": "acme/sums", "question": "q", "answer": "a", "scorer": "number"}
    label = outcome(tmp_path, **own, name="acme/sums", store=store).release.label
    release = mixed(tmp_path, {"dataset": GSM8K}, {"dataset": label}, store=store)
    calls = [Call(sample_index=n, split="train") for n in range(6)]
    upstream = [found.upstream for found in Tracer(store, release).trace(calls)]
    assert {(each.dataset, each.commit, each.row) for each in upstream} == {
        (repo, hub.sha(repo), row) for repo in (GSM8K, "acme/sums") for row in range(3)
    }
