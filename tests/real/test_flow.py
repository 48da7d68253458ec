"""What a real Prefect server records of the flow."""

import signal
import time
from collections import Counter

import httpx
import pytest

from tests.support.object_stores import SECRET
from tests.support.prefect_cloud import KEY, serve_cloud
from tests.support.proxy import serve_proxy
from tests.support.stores import GSM8K, PATIENCE
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

TOKEN, PASSWORD = "hf_hunter2", "hunter3"


class History:
    """The records of the newest flow run."""

    def __init__(self, api_url):
        self._api_url = api_url
        self.run = self._find("flow_runs", sort="START_TIME_DESC")[0]

    def tasks(self, count):
        """Task runs are recorded from a queue, some time after the flow has ended."""
        deadline = time.monotonic() + PATIENCE
        while True:
            tasks = self._find("task_runs", flow_runs={"id": {"any_": [self.run["id"]]}})
            ended = [task for task in tasks if task["state_type"] in ("COMPLETED", "FAILED")]
            if len(ended) >= count or time.monotonic() > deadline:
                return {task["name"]: task for task in tasks}
            time.sleep(0.1)

    def logs(self):
        found = self._find("logs", logs={"flow_run_id": {"any_": [self.run["id"]]}})
        return [log["message"] for log in found]

    def _find(self, kind, **query):
        response = httpx.post(f"{self._api_url}/{kind}/filter", json=query, timeout=PATIENCE)
        return response.raise_for_status().json()


@pytest.fixture
def build(rlprep, prefect_server, hub):
    gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(6), test=gsm8k_rows(2, start=1000))

    def run(*flags, env=()):
        result = rlprep("build", GSM8K, "--json", *flags, env=prefect_server.env | dict(env))
        return result, History(prefect_server.api_url)

    return run


def test_each_stage_is_a_task_and_a_passing_fault_retries_only_its_own(build, hub, minio):
    bucket = minio.bucket()
    hub.fail_next(429, 429)
    with serve_proxy(minio.port) as proxy:
        proxy.fail_next(503, method="PUT", path="train-00000")
        env = minio.env | {"AWS_ENDPOINT_URL": proxy.url, "HF_TOKEN": TOKEN}
        result, history = build("--store", bucket, env=env)
    assert (result.json["status"], history.run["state_type"]) == ("published", "COMPLETED")

    tasks = history.tasks(9)
    stages = Counter(name.split()[0] for name in tasks)
    once = dict.fromkeys(("resolve", "select", "report", "commit"), 1)
    assert stages == once | {"fetch": 2, "scan": 2, "write": 2}
    retried = {name: task["run_count"] for name, task in tasks.items() if task["run_count"] > 1}
    assert retried == {"resolve": 3, "write 1": 2}

    recipe = history.run["parameters"]["recipe"]
    assert (history.run["name"], recipe["dataset"], recipe["store"]) == (GSM8K, GSM8K, bucket)
    assert f"published {GSM8K}@{result.json['version']}" in history.logs()
    stored = minio.fs.cat(minio.fs.find(bucket))
    everything = f"{result} {history.run} {tasks} {history.logs()} {stored}"
    assert [secret for secret in (TOKEN, SECRET) if secret in everything] == []


def test_on_prefect_cloud_a_rate_limit_is_shown_and_logged_and_the_key_is_not(
    build, hub, prefect_server
):
    hub.limit_next(1, path="train-00000", method="GET")
    with serve_cloud(httpx.URL(prefect_server.api_url).port) as cloud:
        result, history = build(env=cloud)
    assert (result.json["status"], history.run["state_type"]) == ("published", "COMPLETED")
    for text in (result.stderr, str(history.logs())):
        assert "Waiting 1 s, as asked. Set HF_TOKEN" in text
    assert KEY not in f"{result} {history.run} {history.logs()}"


def test_ctrl_c_ends_a_tasks_wait(rlprep, build, hub, prefect_server):
    hub.limit_next(290, path="train-00000", method="GET")
    process = rlprep.start("build", GSM8K, env=prefect_server.env)
    assert any("Waiting 290 s" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130


def test_bad_data_fails_the_run_without_a_retry(build, hub):
    gsm8k_repo(hub.root / GSM8K, train=[gsm8k_row("Why?", "")], test=gsm8k_rows(2))
    result, history = build()
    assert (result.code, history.run["state_type"]) == (1, "FAILED")
    assert "Traceback" not in result.stderr
    assert result.json["error"].splitlines()[0] in history.run["state"]["message"]
    select = history.tasks(6)["select"]
    assert (select["state_type"], select["run_count"]) == ("FAILED", 1)


def test_a_librarys_error_brings_no_secret_into_the_records(build, hub):
    hub.fail_next(403)
    result, history = build(env={"HF_ENDPOINT": hub.url.replace("://", f"://user:{PASSWORD}@")})
    assert "answered 403" in result.json["error"]
    assert any("answered 403" in message for message in history.logs())
    assert PASSWORD not in f"{result} {history.run} {history.tasks(1)} {history.logs()}"


def test_a_run_with_every_kind_of_finding_completes(build, tokenizer, tmp_path):
    (tmp_path / "held.csv").write_text("q,a\nWhat is the sum of the first forty primes?,3087\n")
    (benchmark := tmp_path / "held.yaml").write_text(
        "{name: acme/held, from: held.csv, question: q, answer: a, scorer: number}"
    )
    result, history = build("--decontaminate", benchmark, "--near-dedup", "--tokenizer", tokenizer)
    assert history.run["state_type"] == "COMPLETED"
    assert result.json["findings"]["curation"]["decontaminate"]["benchmarks"][0]["keys"]
