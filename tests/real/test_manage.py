"""Managing releases in a real bucket."""

from datetime import timedelta

import pytest

from tests.support.operating import Operator
from tests.support.stores import GSM8K, history_of


@pytest.fixture
def operator(cli, minio, proxy, tmp_path):
    return Operator(cli, f"{minio.bucket()}/some data", tmp_path / "upstream")


def test_a_rollback_whose_response_is_lost_goes_back_once_and_lasts(operator, proxy):
    _, good, bad = operator.versions(6, 7, 8)
    proxy.fail_next("lose the response", 503, method="PUT", path="00000004.json")
    assert operator.json("rollback", GSM8K)["version"] == good
    assert not operator.build(8)["promoted"]
    operator("tag", GSM8K, "paper")
    (listed,) = operator.json("list")["releases"]
    assert [(v["version"], v["refs"], v["rolled_back"]) for v in listed["versions"][:2]] == [
        (bad, [], True),
        (good, ["latest", "paper"], False),
    ]
    assert operator.json("diff", GSM8K)["splits"]["train"]["removed"] == 1


def test_verify_outlasts_a_passing_fault_and_names_a_changed_shard(operator, proxy, minio):
    (shard,) = operator.build(6)["train_files"]
    proxy.fail_next(503, "lose the response", path="/train-")
    assert operator.json("verify")["files"] == 3
    minio.fs.pipe_file(shard, b"Q" + minio.fs.cat_file(shard)[1:])
    assert f"{shard} is missing or was changed" in operator.json("verify")["error"]


def test_gc_goes_by_the_buckets_times_and_counts_all_despite_a_fault(
    operator, proxy, minio, monkeypatch
):
    version, history = operator.build(6)["version"], history_of(operator.store)
    files = [history.add_file(version, stem, b"left", rows=0).name for stem in "ab"]
    assert operator.json("gc", "--delete")["too_young"] == 2
    monkeypatch.setattr("rlprep.pipelines.releases.gc.COLLECTABLE", timedelta(seconds=-60))
    proxy.fail_next(503, method="DELETE", path="/b-")
    assert operator.json("gc", "--delete")["files"] == [
        history.url(version, name) for name in files
    ]
    assert not proxy.waiting
    assert operator.json("gc")["files"] == []
    assert operator("verify").code == 0
