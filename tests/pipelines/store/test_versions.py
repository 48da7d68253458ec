"""A version is whole or absent, and never changes."""

import json
import random
import shutil
import uuid
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.release import open_release
from tests.support.crash import killed_build
from tests.support.stores import GSM8K, publish, race, snapshot, whole_versions
from tests.support.upstream import gsm8k_repo, gsm8k_rows

THREE_SHARDS = {"shard_bytes": 1400}


def test_an_unchanged_build_reads_no_rows_and_writes_nothing(gsm8k_copy, store):
    first = publish(gsm8k_copy, store)
    before, stages = snapshot(store), set()
    again = publish(gsm8k_copy, store, lambda stage, *_: stages.add(stage))
    assert (again.status, again.release) == ("unchanged", first.release)
    assert stages == {"resolve", "commit"}
    assert snapshot(store) == before


def test_the_same_rows_from_elsewhere_write_no_data(gsm8k_copy, store, tmp_path):
    first = publish(gsm8k_copy, store)
    before = snapshot(store / GSM8K / "versions")
    again = publish(shutil.copytree(gsm8k_copy, tmp_path / "moved"), store, **THREE_SHARDS)
    assert (again.status, again.release) == ("unchanged", first.release)
    assert snapshot(store / GSM8K / "versions") == before


def test_version_1_is_byte_for_byte_the_same_after_version_2(gsm8k_copy, store):
    first = publish(gsm8k_copy, store).release
    before = snapshot(store)
    second = publish(gsm8k_repo(gsm8k_copy, train=gsm8k_rows(9)), store).release
    assert second.manifest.version != first.manifest.version
    assert snapshot(store).items() > before.items()
    assert open_release(str(store), first.label).manifest == first.manifest
    assert open_release(str(store), GSM8K) == second


def test_any_fsspec_url_is_a_store(gsm8k_copy, store):
    url = f"memory://{uuid.uuid4()}"
    there = publish(gsm8k_copy, url).release
    assert there.files("train")[0].startswith(f"{url}/{GSM8K}/versions/")
    assert whole_versions(url) == [publish(gsm8k_copy, store).release.manifest.version]
    assert publish(gsm8k_copy, url).status == "unchanged"


@pytest.mark.slow
def test_of_eight_racing_builds_one_publishes_and_all_agree(gsm8k_copy, store):
    outcomes = race(gsm8k_copy, store)
    assert sorted(outcome.status for outcome in outcomes) == ["published"] + ["unchanged"] * 7
    assert all(outcome.release == open_release(str(store), GSM8K) for outcome in outcomes)
    assert len(whole_versions(store)) == 1
    assert len(list((store / GSM8K / "refs" / "latest").iterdir())) == 1


@pytest.mark.slow
def test_a_kill_after_shard_2_of_3_shows_no_version_and_a_rerun_completes(gsm8k_copy, store):
    assert killed_build(gsm8k_copy, store, step=0, mentioning="train-00002", **THREE_SHARDS)
    assert len(list(store.rglob("train-*.parquet"))) == 2
    with pytest.raises(DataError, match="has no release openai/gsm8k"):
        open_release(str(store), GSM8K)

    rerun = publish(gsm8k_copy, store, **THREE_SHARDS)
    assert rerun.status == "published"
    assert [pq.read_table(file).num_rows for file in rerun.release.files("train")] == [2, 2, 2]


@pytest.mark.slow
def test_a_kill_at_any_point_leaves_only_whole_versions(gsm8k_copy, tmp_path):
    old = publish(gsm8k_copy, tmp_path / "start").release.manifest.version
    gsm8k_repo(gsm8k_copy, train=gsm8k_rows(9))
    new = publish(gsm8k_copy, tmp_path / "unharmed").release.manifest.version
    seen = set()
    # Seeded steps among the data files, and then every step of the ref's move.
    points = [("", step) for step in random.Random(0).sample(range(20), 8)]
    points += [("latest", step) for step in range(6)]
    for mentioning, step in points:
        store = shutil.copytree(tmp_path / "start", tmp_path / f"killed-{len(mentioning)}-{step}")
        assert killed_build(gsm8k_copy, store, step=step, mentioning=mentioning)
        seen.add((len(whole_versions(store)), open_release(str(store), GSM8K).manifest.version))
        assert publish(gsm8k_copy, store).release.is_latest
        assert whole_versions(store) == sorted([old, new])
    # Before the commit, between it and the move of `latest`, and after both.
    assert seen == {(1, old), (2, old), (2, new)}


def test_a_changed_byte_in_a_shard_is_named_on_reading(gsm8k_copy, store):
    release = publish(gsm8k_copy, store).release
    shard = Path(release.files("train")[0])
    shard.write_bytes(b"Q" + shard.read_bytes()[1:])
    with pytest.raises(DataError, match=f"{shard} is missing or was changed"):
        whole_versions(store)


def test_a_truncated_shard_is_never_called_unchanged(gsm8k_copy, store):
    shard = Path(publish(gsm8k_copy, store).release.files("train")[0])
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(DataError, match=f"{shard} is missing or was changed"):
        publish(gsm8k_copy, store)


def test_a_damaged_leftover_is_never_committed(gsm8k_copy, store):
    assert killed_build(gsm8k_copy, store, step=1, mentioning="os.link")
    (leftover,) = store.rglob("*.parquet")
    leftover.write_bytes(b"Q" + leftover.read_bytes()[1:])
    assert str(leftover) not in publish(gsm8k_copy, store).release.files("train")
    assert len(whole_versions(store)) == 1
    assert leftover.read_bytes().startswith(b"Q")


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda text: text[:50], "is damaged"),
        (lambda text: text.replace('"published": 6', '"published": 5'), "is damaged.*7 read"),
        (lambda text: json.dumps(json.loads(text) | {"format": 3}), "has format 3.*Upgrade"),
    ],
    ids=["cut short", "miscounted", "newer format"],
)
def test_an_unreadable_manifest_is_named(gsm8k_copy, store, edit, complaint):
    manifest = Path(publish(gsm8k_copy, store).release.manifest_url)
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(DataError, match=f"{manifest} {complaint}"):
        open_release(str(store), GSM8K)
