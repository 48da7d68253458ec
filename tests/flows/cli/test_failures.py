"""Each failure gives a short, true message and its exit status, and publishes nothing."""

import shlex
import signal
from typing import Annotated

import pytest
from pydantic import PlainSerializer, TypeAdapter

from tests.support.ports import closed_url
from tests.support.proxy import serve_proxy
from tests.support.stores import GSM8K, PATIENCE
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

SECRET = "hunter2"


@pytest.fixture
def fails(cli, tmp_path):
    def check(command, code, *phrases):
        result = cli(*shlex.split(command), "--json")
        assert (result.code, list(result.json)) == (code, ["error"])
        message = result.json["error"]
        assert result.stderr.endswith(f"error: {message}\n")
        assert [phrase for phrase in phrases if phrase not in message] == [], message
        assert len(message) < 600
        assert "Traceback" not in result.stderr
        assert SECRET not in str(result)
        assert list(tmp_path.rglob("manifest.json")) == []

    return check


@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        ("build openai/gsm8", "No source is called 'openai/gsm8'. Did you mean openai/gsm8k?"),
        ("build ../x", "No source is called '../x'"),
        ("build openai/gsm8k --name ../x", "--name: '../x' is not a valid name"),
        ("build openai/gsm8k --config ../x", "is not a valid name"),
        ("build openai/gsm8k --split trian", "Did you mean train?"),
        ("build openai/gsm8k --max-invalid 5", "--max-invalid: Input should be less than or"),
        ("build openai/gsm8k --max-invalid lots", "--max-invalid"),
        ("build openai/gsm8k --from x --revision y", "each choose the input"),
        ("build openai/gsm8k --store ''", "--store: the location is empty"),
        ("build openai/gsm8k --prefect --direct", "either --prefect or --direct"),
        ("build openai/gsm8k --stroe x", "--stroe"),
        (f"build openai/gsm8k --store s3://key:{SECRET}@bucket", "--store: a URL may hold no"),
        (f"build openai/gsm8k --stroe=s3://key:{SECRET}@bucket", "--stroe"),
        (f"show x --store s3://bucket?signature={SECRET}", "a URL may hold no"),
        ("build", "DATASET"),
        ("biuld", "build"),
        ("show ../x", "'../x' is not a valid name"),
        ("show x@../y", "'../y' is not a valid version or ref"),
    ],
)
def test_wrong_usage_exits_2(fails, command, phrase):
    fails(command, 2, phrase)


def test_a_missing_copy_is_named(fails):
    fails("build openai/gsm8k --from nowhere", 1, "nowhere does not exist")


def test_a_missing_upstream_column_is_named(fails, gsm8k_copy):
    gsm8k_repo(gsm8k_copy, train=[{"question": "Why?", "solution": "#### 1"}])
    fails("build openai/gsm8k --from copy", 1, "train-00000-of-00001.parquet", "'answer'")


def test_a_corrupt_file_is_named(fails, gsm8k_copy):
    (file,) = gsm8k_copy.rglob("test-*")
    file.write_bytes(file.read_bytes()[:-20])
    fails("build openai/gsm8k --from copy", 1, file.name, "corrupt")


def test_too_many_bad_rows_are_shown_by_example(fails, gsm8k_copy):
    gsm8k_repo(gsm8k_copy, train=[*gsm8k_rows(3), gsm8k_row("What is missing?", "")])
    fails("build openai/gsm8k --from copy", 1, "row 3", "What is missing?", "--max-invalid")


def test_a_file_is_no_store(fails, store):
    store.touch()
    fails("build openai/gsm8k --sample", 1, f"the store {store}: Not a directory")


@pytest.mark.parametrize("user", [f"user:{SECRET}@", f"{SECRET}@"])
@pytest.mark.slow
def test_a_dead_s3_endpoint_is_named_without_its_password(fails, monkeypatch, user):
    with closed_url() as nowhere:
        monkeypatch.setenv("AWS_ENDPOINT_URL", nowhere.replace("://", f"://{user}"))
        fails("build openai/gsm8k --sample --store s3://data", 1, f"{nowhere} can't be reached")


@pytest.mark.slow
def test_a_hung_s3_endpoint_is_asked_twice_and_no_more(fails, hub, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.store.s3._ANSWER_SECONDS", 1)
    with serve_proxy(hub.server_port) as proxy:
        proxy.fail_next("hang", "hang")
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        fails("build openai/gsm8k --sample --store s3://data", 1, f"{proxy.url} did not answer")


def test_a_bug_shows_its_traceback_only_when_asked(cli, fails, monkeypatch):
    def bug(*_):
        raise KeyError(f"https://user:{SECRET}@host")

    monkeypatch.setattr("rlprep.pipelines.build.resolve", bug)
    fails("build openai/gsm8k", 1, "Unexpected KeyError", "RLPREP_TRACEBACK=1")
    monkeypatch.setenv("RLPREP_TRACEBACK", "1")
    result = cli("build", GSM8K)
    assert (result.stdout, "Traceback" in result.stderr) == ("", True)
    assert SECRET not in result.stderr


@pytest.mark.slow
def test_a_dead_prefect_server_is_named_and_direct_ignores_it(rlprep, cli, monkeypatch):
    with closed_url() as nowhere:
        monkeypatch.setenv("PREFECT_API_URL", nowhere.replace("://", f"://user:{SECRET}@") + "/api")
        result = rlprep("build", GSM8K, "--sample", "--json")
        assert cli("build", GSM8K, "--sample", "--direct").code == 0
    assert result.code == 1
    assert f"The Prefect server at {nowhere}/api can't be used" in result.json["error"]
    assert "--direct" in result.json["error"]
    assert SECRET not in str(result)
    assert list(rlprep.cwd.iterdir()) == []


@pytest.mark.slow
def test_ctrl_c_ends_a_build_whose_download_hangs(rlprep, hub):
    gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(3))
    with serve_proxy(hub.server_port) as proxy:
        proxy.fail_next(429, method="GET", path="README.md")
        proxy.fail_next("hang", method="GET", path="train-00000")
        # So long that a build which waited for its download would outlast the test.
        env = {"HF_ENDPOINT": proxy.url, "HF_HUB_DOWNLOAD_TIMEOUT": "3600"}
        # A background job ignores SIGINT, and its children would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = rlprep.start("build", GSM8K, env=env)
        signal.signal(signal.SIGINT, before)
        assert proxy.hanging.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    # The Hub's client would log its retry here too, with a URL that may be signed.
    assert [line.split()[0] for line in stderr.splitlines()] == ["Running", "resolve", "error:"]
    assert stderr.endswith("Interrupted. The store holds only whole versions.\n")


def test_ctrl_c_inside_a_librarys_callback_is_still_an_interruption(cli, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    adapter = TypeAdapter(Annotated[int, PlainSerializer(interrupted)])
    monkeypatch.setattr("rlprep.pipelines.build.build", lambda *_: adapter.dump_python(1))
    assert cli("build", "openai/gsm8k", "--sample", "--direct").code == 130
