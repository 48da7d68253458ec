"""The store on real S3 servers, directly and through a proxy that spoils requests."""

import json
from functools import partial

import pytest
from fastapi.testclient import TestClient

from rlprep.flows.browse.app import create_app
from tests.support.chat_server import ChatServer
from tests.support.object_stores import SECRET
from tests.support.stores import GSM8K, PATIENCE, history_of, race, whole_versions


@pytest.fixture
def build(cli, gsm8k_copy):
    return partial(cli, "build", GSM8K, "--from", gsm8k_copy, "--json", "--store")


def test_a_release_under_a_prefix_is_read_back_and_nothing_else_is_left(cli, build, bucket, minio):
    store = f"{bucket}/some data/"
    built = build(store).json
    assert cli("show", GSM8K, "--store", store, "--json").json == built
    assert cli("rejected", GSM8K, "--store", store, "--json").json["total"] == 1
    assert "Did you mean openai/gsm8k?" in cli("show", "gsm8k", "--store", store).stderr
    kinds = sorted(key.split("/")[4] for key in minio.fs.find(bucket))
    assert kinds == ["builds", "refs", *["versions"] * 5]
    assert build("local").json["version"] == built["version"]


def test_every_reader_works_on_a_release_in_s3(cli, build, bucket, minio, tmp_path):
    store = ("--store", f"{bucket}/run#1")
    build(store[1])
    assert cli("rows", GSM8K, *store, "--split", "train", "--json").json["total"] == 6
    with ChatServer().running() as server:
        flags = ("--endpoint", server.endpoint, "--model", "m", "--output", "out")
        assert cli("profile", GSM8K, *store, *flags, "--json").json["rows"] == 6
    minio.fs.put(str(tmp_path / "out"), f"{bucket}/out", recursive=True)
    rollouts = ("--rollouts", f"{bucket}/out", "--json")
    assert "suspects" in cli("audit", GSM8K, *store, *rollouts).json
    exported = cli("export", GSM8K, "sft", "--for", "sft", *store, *rollouts).json
    assert exported["rows"] == {"train": 6, "test": 2}
    site = TestClient(create_app(store[1], auth=None), base_url="http://127.0.0.1")
    for page in "", GSM8K, f"{GSM8K}/latest", f"{GSM8K}/latest/rows?split=train&q=6":
        assert site.get(f"/{page}").status_code == 200


def test_an_unchanged_rerun_only_reads_metadata(build, bucket, proxy):
    build(bucket)
    proxy.requests.clear()
    assert build(bucket).json["status"] == "unchanged"
    assert {request.split()[0] for request in proxy.requests} <= {"GET", "HEAD"}
    assert not any(".parquet" in request for request in proxy.requests)


def test_of_eight_builds_in_step_one_publishes(gsm8k_copy, bucket, quick_retries):
    outcomes = race(gsm8k_copy, bucket)
    assert sorted(outcome.status for outcome in outcomes) == ["published"] + ["unchanged"] * 7
    assert all(outcome.release.manifest == outcomes[0].release.manifest for outcome in outcomes)
    assert len(whole_versions(bucket)) == 1
    assert list(history_of(bucket).objects.list(f"{GSM8K}/refs/latest")) == ["00000001.json"]


def test_of_eight_processes_that_share_a_hub_cache_one_publishes(rlprep, bucket, real_hub):
    command = ("build", GSM8K, "--store", bucket, "--json")
    runs = [rlprep.start(*command, env=real_hub.env) for _ in range(8)]
    built = [json.loads(run.communicate(timeout=PATIENCE)[0]) for run in runs]
    statuses = sorted(each.get("status") or each["error"] for each in built)
    assert statuses == ["published"] + ["unchanged"] * 7
    assert {each["version"] for each in built} == set(whole_versions(bucket))


def test_a_kill_during_shard_3_shows_no_version(rlprep, cli, gsm8k_copy, bucket, proxy):
    command = ("build", GSM8K, "--from", gsm8k_copy, "--store", bucket, "--shard-bytes", "1400")
    proxy.fail_next("hang", method="PUT", path="train-00002")
    process = rlprep.start(*command)
    assert proxy.hanging.wait(PATIENCE)
    process.kill()
    process.communicate()
    assert whole_versions(bucket) == []
    assert cli(*command).stdout.startswith("published")
    assert len(whole_versions(bucket)) == 1


@pytest.mark.parametrize("path", [".probe-", "train-00000", "manifest.json", "builds/", "refs/"])
@pytest.mark.parametrize("fault", [503, "lose the response"])
def test_a_spoiled_write_is_retried_and_still_counts_as_ours(build, bucket, proxy, fault, path):
    proxy.fail_next(fault, method="PUT", path=path)
    built = build(bucket).json
    assert (built.get("status"), built.get("promoted")) == ("published", True), built
    assert not proxy.waiting
    assert whole_versions(bucket) == [built["version"]]
    assert list(history_of(bucket).objects.list(f"{GSM8K}/refs/latest")) == ["00000001.json"]


@pytest.mark.parametrize("path", ["list-type", "builds", "manifest.json", "00000001.json"])
@pytest.mark.parametrize("fault", [503, "lose the response"])
def test_a_spoiled_read_is_never_taken_for_a_missing_file(cli, build, bucket, proxy, fault, path):
    built = build(bucket).json
    proxy.requests.clear()
    proxy.fail_next(fault, path=path)
    assert build(bucket).json == built | {"status": "unchanged"}
    assert not proxy.waiting
    assert not any(request.startswith("PUT") for request in proxy.requests)


@pytest.mark.parametrize(("command", "path"), [("show", "manifest"), ("rejected", ".parquet")])
def test_readers_outlast_a_passing_fault(cli, build, bucket, proxy, command, path):
    build(bucket)
    proxy.fail_next(503, path=path)
    assert cli(command, GSM8K, "--store", bucket).code == 0
    assert not proxy.waiting


@pytest.mark.parametrize("command", [("verify",), ("pull", GSM8K, "copied"), ("rows", GSM8K)])
def test_a_cut_off_shard_is_not_called_damaged(cli, build, bucket, proxy, command):
    build(bucket)
    proxy.fail_next(*["cut"] * 5, method="GET", path="/train-00000")
    result = cli(*command, "--store", bucket)
    assert (result.code, "cut off" in str(result), "damaged" in str(result)) == (1, True, False)
    proxy.fail_next("cut", method="GET", path="/train-00000")
    assert cli(*command, "--store", bucket).code == 0


def test_check_does_not_take_a_cut_off_file_for_a_broken_one(cli, build, bucket, proxy):
    build(bucket)
    shards = f"{bucket}/{GSM8K}/versions/*/train-*.parquet"
    proxy.fail_next(*["cut"] * 6, method="GET", path="/train-00000")
    assert "the transfer was cut off" in " ".join(cli("check", shards).stdout.split())
    assert "cut off" not in str(cli("check", shards))
    assert not proxy.waiting


@pytest.mark.parametrize(
    ("status", "attempts", "cause"), [(503, 5, "answered 503"), (403, 1, "denied access")]
)
def test_only_passing_faults_are_retried(build, bucket, proxy, status, attempts, cause):
    proxy.fail_next(*[status] * 10, method="PUT", path="/train-00000")
    assert cause in build(bucket).json["error"]
    assert len(proxy.waiting) == 10 - attempts
    assert whole_versions(bucket) == []


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        ("AWS_ACCESS_KEY_ID", "refused the credentials (InvalidAccessKeyId)"),
        ("AWS_SECRET_ACCESS_KEY", "refused the credentials (SignatureDoesNotMatch)"),
    ],
)
def test_wrong_credentials_are_named_but_not_quoted(build, bucket, minio, use, variable, cause):
    use({variable: "hunter2"})
    result = build(bucket)
    assert result.code == 1
    assert cause in result.json["error"]
    assert "hunter2" not in str(result)
    assert SECRET not in str(result)
    assert minio.fs.find(bucket) == []


def test_absent_credentials_are_asked_for(build, bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "needs credentials. Set AWS_ACCESS_KEY_ID" in build(bucket).json["error"]


def test_a_missing_bucket_is_named_and_not_created(build, bucket, minio):
    assert "has no bucket 'absent'. Create it first." in build("s3://absent/x").json["error"]
    assert not minio.fs.exists("absent")


def test_a_store_that_ignores_conditional_writes_is_refused(build, rclone, use):
    use(rclone.env)
    bucket = rclone.bucket()
    result = build(bucket)
    assert result.code == 1
    assert "ignores conditional writes" in result.json["error"]
    assert rclone.fs.find(bucket) == []
