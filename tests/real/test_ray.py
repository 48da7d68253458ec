"""Builds on a real Ray cluster, whose nodes share only MinIO and the Hub stand-in."""

import io
import json
import os
import re
import signal

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.cluster.own_code import COMPARED_ROWS
from tests.support.hub import serve_hub
from tests.support.object_stores import SECRET
from tests.support.parts import tool
from tests.support.ports import LOOPBACK
from tests.support.ray_cluster import NODES, serve_ray
from tests.support.service import Api, eventually, serving
from tests.support.stores import GSM8K, PATIENCE
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_jsonl

OUR_TOKEN, WORKERS_TOKEN = "hf_hunter5", "hf_hunter6"
BENCHMARK = "A farmer has 17 sheep and buys 26 more at the fair. How many sheep has he now?"

SOURCE = """
import os, time
from pathlib import Path

def process_fn(example, idx):
    from wording import worded

    if idx == {row} and (node := os.environ.get("NODE")):
        signs = Path({signs!r})
        (signs / f"{{node}} {{os.getpid()}} {{__file__.startswith(os.environ['TMPDIR'])}}").touch()
        while not (signs.parent / "go").exists():
            time.sleep(0.05)
    return {{
        "data_source": "openai/gsm8k",
        "prompt": [{{"role": "user", "content": worded(example["question"])}}],
        "reward_model": {{"style": "rule", "ground_truth": example["answer"].split()[-1]}},
    }}
"""


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with serve_hub(tmp_path_factory.mktemp("hub")) as hub:
        odd = [gsm8k_row(BENCHMARK, 43), gsm8k_row("Why so long? " * 100, 1), *gsm8k_rows(1)]
        gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(300) + odd, test=gsm8k_rows(9, start=1000))
        yield hub


@pytest.fixture(scope="module")
def ray(minio, upstream):
    with serve_ray(minio.env | upstream.env | {"HF_TOKEN": WORKERS_TOKEN}) as cluster:
        yield cluster


@pytest.fixture
def env(ray, minio, upstream):
    return ray.env | minio.env | upstream.env | {"HF_TOKEN": OUR_TOKEN}


@pytest.fixture
def start(rlprep, ray, minio, env, prefect_server):
    def on_ray(*args):
        flags = ("--ray", ray.address, "--store", minio.bucket(), "--json")
        return rlprep.start("build", *args, *flags, env=env | prefect_server.env)

    return on_ray


@pytest.fixture
def as_local(cli, minio):
    """Waits for a build on Ray, and compares all that it published with a direct build's."""

    def compare(process, *args):
        stdout, stderr = process.communicate(timeout=2 * PATIENCE)
        assert process.returncode == 0, stderr
        theirs, ours = json.loads(stdout), cli("build", *args, "--direct", "--json").json
        assert (theirs["version"], theirs["warnings"]) == (ours["version"], ours["warnings"])
        for name, split in ours["splits"].items():
            stored = [io.BytesIO(minio.fs.cat(f)) for f in theirs["splits"][name]["files"]]
            assert rows(stored) == rows(split["files"])
            assert theirs["splits"][name]["rejected"] == split["rejected"]
        assert minio.fs.find(theirs["manifest"].partition("/versions/")[0] + "/scratch") == []
        return theirs

    return compare


def rows(files):
    return [row for file in files for row in pq.read_table(file).to_pylist()]


def test_a_workers_wait_is_shown_on_the_coordinator_and_ctrl_c_ends_it(start, upstream):
    upstream.limit_next(290, path="train-00000", method="GET")
    process = start(GSM8K)
    assert any("Waiting 290 s" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130


def test_a_scorers_file_is_tried_on_the_coordinator(start, as_local, tmp_path):
    (file := tmp_path / "reward.py").write_text("def score(response, truth): return 1")
    arguments = (
        GSM8K,
        "--from",
        gsm8k_repo(tmp_path / "own", train=gsm8k_rows(9), test=gsm8k_rows(2, start=50)),
        "--scorer",
        f"{file}:score",
    )
    as_local(start(*arguments), *arguments)


def test_workers_download_scan_and_write_with_their_own_secrets(
    start, as_local, ray, upstream, prefect_server, tokenizer, tmp_path
):
    write_jsonl(tmp_path / "held.jsonl", [{"q": BENCHMARK, "a": "43"}])
    (benchmark := tmp_path / "held.yaml").write_text(
        "{name: acme/held, from: held.jsonl, question: q, answer: a, scorer: number}"
    )
    steps = ("--tokenizer", tokenizer, "--max-prompt-tokens=200", "--decontaminate", benchmark)
    steps += ("--near-dedup", "--shard-bytes=50000")
    built = as_local(start(GSM8K, *steps), GSM8K, "--from", upstream.root / GSM8K, *steps)
    assert built["splits"]["train"]["rejected"] == {
        "duplicate": 1,
        "contaminated": 1,
        "too_long": 1,
    }

    downloads = [r for r in upstream.requests if GSM8K in r.path and r.path.endswith(".parquet")]
    assert {request.token for request in downloads} == {WORKERS_TOKEN}
    assert all(upstream.sha(GSM8K) in request.path for request in downloads)

    api = Api(prefect_server.api_url.removesuffix("/api"))
    run = api.runs(GSM8K)[-1]

    def tasks():
        found = api.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
        return {task["name"]: task for task in found if task["state_type"] == "COMPLETED"}

    eventually(lambda: {"fetch 2", "scan 2", "write 3", "commit"} <= tasks().keys(), tasks)
    logs = ray.logs()
    assert logs
    everything = f"{built} {run} {tasks()} {api.logs(run)} {logs}"
    secrets = (OUR_TOKEN, WORKERS_TOKEN, SECRET, ray.token)
    assert [secret for secret in secrets if secret in everything] == []


def test_a_mix_equals_the_local_one_with_no_prefect_server(
    rlprep, ray, env, minio, as_local, upstream, tmp_path
):
    sums = "".join(f"What is {n} times 2?,{2 * n}\n" for n in range(200))
    (tmp_path / "sums.csv").write_text(f"q,a\n{sums}")
    mix = [
        {"dataset": GSM8K, "from": str(upstream.root / GSM8K), "weight": 2},
        {"from": "sums.csv", "question": "q", "answer": "a", "scorer": "number", "weight": 1},
    ]
    recipe = tmp_path / "mix.yaml"
    recipe.write_text(json.dumps({"name": "acme/mix", "mix": mix, "shard_bytes": 50_000}))
    flags = ("--ray", ray.address, "--store", minio.bucket(), "--json")
    built = as_local(rlprep.start("build", recipe, *flags, env=env), recipe)
    assert len(built["splits"]["train"]["files"]) > 1


def test_a_users_source_runs_on_both_nodes_and_outlives_a_killed_worker(start, as_local, tmp_path):
    (signs := tmp_path / "signs").mkdir()
    (tmp_path / "mine.py").write_text(SOURCE.format(signs=str(signs), row=COMPARED_ROWS))
    (tmp_path / "wording.py").write_text("def worded(text):\n    return f'{text} End with ####.'")
    count = COMPARED_ROWS + 1  # Only a scan reaches the last row.
    copy = gsm8k_repo(
        tmp_path / "copy", train=gsm8k_rows(count), test=gsm8k_rows(count, start=1000)
    )
    args = (tmp_path / "mine.py", "--from", copy)
    process = start(*args)

    def waiting(count):
        """The node and process of each scan that has begun, and whether it runs a copy."""
        eventually(lambda: len(list(signs.iterdir())) >= count or process.poll() is not None)
        return sorted(sign.name.split() for sign in signs.iterdir())

    scans = waiting(2)
    assert [(node, is_copy) for node, _, is_copy in scans] == [(node, "True") for node in NODES]
    os.kill(int(scans[1][1]), signal.SIGKILL)
    assert len(waiting(3)) == 3
    (tmp_path / "go").touch()
    assert as_local(process, *args)["splits"]["train"]["published"] == count


def test_a_source_that_gives_other_rows_on_a_node_is_refused(start, tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE.format(signs="", row=None))
    (tmp_path / "wording.py").write_text(
        "import os\ndef worded(text):\n    return text + '!' * (os.getenv('NODE') == 'second')"
    )
    copy = gsm8k_repo(tmp_path / "copy", train=gsm8k_rows(3))
    process = start(tmp_path / "mine.py", "--from", copy)
    error = json.loads(process.communicate(timeout=PATIENCE)[0])["error"]
    assert process.returncode == 2
    assert error.startswith(f"The Ray node {LOOPBACK} can't be used. {tmp_path / 'mine.py'} gives")


def test_a_fault_on_a_worker_says_that_it_was_there(
    rlprep, ray, minio, env, prefect_server, hub, tmp_path
):
    gsm8k_repo(hub.root / (name := "acme/only-ours"), train=gsm8k_rows(3))
    (recipe := tmp_path / "ours.yaml").write_text(
        f"{{from: {name}, question: question, answer: answer, scorer: qa}}"
    )
    flags = ("--ray", ray.address, "--store", minio.bucket(), "--json")
    result = rlprep("build", recipe, *flags, env=env | prefect_server.env | hub.env)
    assert re.match(f"On the Ray node .* has no dataset {name}", result.json["error"])


def test_a_cluster_that_was_started_in_verls_environment_builds(
    rlprep, as_local, minio, upstream, prefect_server
):
    env = minio.env | upstream.env
    with serve_ray(env, tool("verl") / "bin" / "python") as verls:
        flags = ("--ray", verls.address, "--store", minio.bucket(), "--json")
        process = rlprep.start("build", GSM8K, *flags, env=env | verls.env | prefect_server.env)
        built = as_local(process, GSM8K, "--from", upstream.root / GSM8K)
    assert built["splits"]["test"]["published"] == 9


def test_a_store_that_the_workers_dont_see_is_refused(rlprep, ray, env, prefect_server):
    flags = ("--ray", ray.address, "--store", "memory://store", "--json")
    result = rlprep("build", GSM8K, "--sample", *flags, env=env | prefect_server.env)
    assert result.code == 2
    assert "or a folder that every node mounts at that path" in result.json["error"]


def test_a_wrong_token_is_named(rlprep, ray, env, prefect_server):
    env = env | prefect_server.env | {"RAY_AUTH_TOKEN": "wrong"}
    result = rlprep("build", GSM8K, "--sample", "--ray", ray.address, "--json", env=env)
    assert result.code == 1
    assert "Set RAY_AUTH_TOKEN" in result.json["error"]


def test_the_services_runs_use_the_cluster(ray, env, minio, upstream, tmp_path):
    (tmp_path / "recipes").mkdir()
    gsm8k_repo(upstream.root / "acme/served", train=gsm8k_rows(3))
    (tmp_path / "recipes" / "served.yaml").write_text(
        "{from: acme/served, question: question, answer: answer, scorer: qa}"
    )
    env = env | {"PREFECT_HOME": str(tmp_path / "home")}
    with serving(tmp_path, env, f"--store={minio.bucket()}", f"--ray={ray.address}") as service:
        run = service.api.ended(service.api.start("served"))
    assert run["state_name"] == "Published", run["state"]["message"]
    assert list(ray.folder.glob("*/huggingface/hub/datasets--acme--served"))
