"""`rlprep gc` clears leftovers, and nothing that a build or a reader may need."""

import os
import time
from pathlib import Path

import pytest

from rlprep.pipelines.stages import commit
from rlprep.pipelines.store import ages
from rlprep.pipelines.store.local import LocalObjects
from tests.support.stores import GSM8K, publish, snapshot, whole_versions


def age(folder, hours):
    then = time.time() - hours * 3600
    for path in folder.rglob("*"):
        os.utime(path, (then, then))


@pytest.fixture
def leftovers(gsm8k_copy, store):
    """All the files of a build that ended just before its commit."""

    def interrupt(stage, done, total):
        if stage == "commit":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        publish(gsm8k_copy, store, interrupt)
    return sorted(map(str, snapshot(store)))


def test_it_only_lists_until_told_to_delete(operator, leftovers, store):
    operator.versions(8, 9)
    operator("rollback", GSM8K)
    age(store, 49)
    before = snapshot(store)
    assert operator.json("gc")["files"] == leftovers
    assert snapshot(store) == before
    assert operator.json("gc", "--delete")["files"] == leftovers
    assert sorted(map(str, before.keys() - snapshot(store).keys())) == leftovers


def test_files_that_a_build_may_still_commit_stay(operator, leftovers, store):
    age(store, 47)
    result = operator.json("gc", "--delete")
    assert (result["files"], result["too_young"]) == ([], len(leftovers))


@pytest.mark.parametrize("moment", [("write", 0), ("write", 1), ("commit", 0)])
def test_a_build_that_meets_old_leftovers_is_whole_after_gc_beside_it(
    operator, leftovers, gsm8k_copy, store, moment
):
    age(store, 49)
    cleared = []

    def collect_meanwhile(stage, done, total):
        if (stage, done) == moment:
            cleared.extend(operator.json("gc", "--delete")["files"])

    assert publish(gsm8k_copy, store, collect_meanwhile).status == "published"
    assert cleared == leftovers
    assert operator("verify").code == 0


def test_a_name_that_a_build_took_since_the_listing_stays(
    operator, leftovers, gsm8k_copy, store, monkeypatch
):
    age(store, 49)
    delete = LocalObjects.delete

    def be_overtaken(objects, key):
        monkeypatch.setattr(LocalObjects, "delete", delete)
        for file in leftovers:
            Path(file).unlink()
        publish(gsm8k_copy, store)

    monkeypatch.setattr(LocalObjects, "delete", be_overtaken)
    operator("gc", "--delete")
    assert len(whole_versions(store)) == 1


def test_a_lost_shard_comes_back_under_the_name_that_its_manifest_has(
    operator, leftovers, gsm8k_copy, store
):
    age(store, 49)
    shard = Path(publish(gsm8k_copy, store).release.files("train")[0])
    assert "-r1-" in shard.name
    operator("gc", "--delete")
    shard.unlink()
    age(store, 2)
    publish(gsm8k_copy, store)
    assert operator("verify").code == 0
    assert operator.json("gc")["too_young"] == 0


def test_a_version_whose_manifest_was_lost_is_left_for_repair(operator, store):
    Path(operator.build(6)["manifest"]).unlink()
    age(store, 49)
    result = operator.json("gc", "--delete")
    assert result["files"] == []
    assert "manifest.json is gone, but a ref has named it" in result["warnings"][0]


def test_stray_drafts_go_and_the_users_own_files_stay(operator, store):
    operator.build(6)
    draft = store / GSM8K / "refs" / "latest" / f".draft-{'0' * 32}"
    for path in draft, store / GSM8K / "notes.txt", store / GSM8K / "refs" / "notes.txt":
        path.touch()
    age(store, 49)
    assert operator.json("gc", "--delete")["files"] == [str(draft)]


def test_a_build_that_outlasts_the_limit_commits_nothing(operator, store, monkeypatch):
    monkeypatch.setattr(commit, "LONGEST_BUILD", commit.LONGEST_BUILD * 0)
    assert "`rlprep gc` may be clearing its files" in operator.build(6)["error"]
    assert whole_versions(store) == []


def test_the_ages_leave_room_for_clocks_that_disagree():
    assert (ages.COLLECTABLE - ages.LONGEST_BUILD - ages.REUSABLE).total_seconds() > 12 * 3600
