"""Inputs over HTTP whose transfer fails, whose URL holds a secret, or that find TMPDIR full."""

import errno
import gzip
import os
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from rlprep.pipelines.errors import NoAnswerError, ServiceError, TransientError, redacted
from rlprep.pipelines.read.formats.convert import readable
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.repos.files import Files
from rlprep.schemas.recipe import Recipe
from tests.support.ports import LOOPBACK
from tests.support.proxy import serve_proxy

DATA, SECRET = b"q,a\n" + b"One?,1\n" * 20, "hunter2"
PASSWORDS = [f"{SECRET}{mark}{SECRET}" for mark in "@/#:% ?"] + [f"1 {SECRET}"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(302 if self.path == "/moved.csv" else 200)
        self.send_header("Location", f"/signed.csv?signature={SECRET}")
        self.send_header("Content-Length", str(len(DATA)))
        self.end_headers()
        self.wfile.write(DATA if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815


@pytest.fixture
def web(quick_retries):
    with ThreadingHTTPServer((LOOPBACK, 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with serve_proxy(server.server_port) as proxy:
            yield proxy
        server.shutdown()


@pytest.fixture
def full_disk(tmp_path, monkeypatch):
    """The next file that is made in the scratch folder has no room."""
    (tmp_path / "full").symlink_to("/dev/full")
    monkeypatch.setattr("uuid.uuid4", lambda: SimpleNamespace(hex="full"))


@pytest.mark.parametrize("fault", ["cut", "cut with no length"])
def test_a_cut_off_download_is_retried_and_then_named(web, tmp_path, fault):
    url = f"{web.url}/a.csv"
    web.fail_next(*[fault] * 6, method="GET")
    with pytest.raises(TransientError, match="cut off"):
        Files(url, tmp_path)
    assert Files(url, tmp_path).open(url).read_bytes() == DATA
    assert not web.waiting


@pytest.mark.parametrize("fault", [503, "lose the response"])
def test_a_failing_server_is_not_taken_for_an_empty_folder(web, tmp_path, fault):
    for passed in 0, 1:
        web.waiting.clear()
        web.fail_next(*[None] * passed, *[fault] * 20)
        with pytest.raises(TransientError):
            Files(f"{web.url}/*.csv", tmp_path)


@pytest.mark.parametrize("fault", ["hang", "stall"])
def test_a_frozen_server_is_given_up(web, tmp_path, monkeypatch, fault):
    monkeypatch.setattr("rlprep.pipelines.store.connection.STALL_SECONDS", 0.1)
    web.fail_next(*[fault] * 5)
    with pytest.raises(NoAnswerError):
        Files(f"{web.url}/a.csv", tmp_path)
    assert len(web.waiting) >= 3


def test_a_refusal_keeps_the_words_of_the_server_but_no_signature(web, tmp_path):
    web.fail_next((400, "KMS.ThrottlingException", "Wait"), (403, "Denied", "No key"), path="sign")
    with pytest.raises(ServiceError, match=r"403 \(Denied\): No key") as caught:
        Files(f"{web.url}/moved.csv", tmp_path)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_fragment_is_dropped_from_a_web_url_but_not_from_a_name(web, tmp_path):
    files = Files(f"{web.url}/a.csv#{SECRET}", tmp_path)
    assert [files.label, *files.sizes] == [f"{web.url}/a.csv"] * 2
    for name in "s3://bucket/a#1.csv", "/data/why?#1.csv":
        assert Recipe(dataset="a/b", from_=name).from_ == redacted(name) == name


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_is_refused_and_redacted_whatever_it_holds(password):
    url = f"https://me:{password}@127.0.0.1/a.yaml"
    for key in "dataset", "from", "store", "edits", "rollouts", "decontaminate", "tokenizer":
        with pytest.raises(ValueError, match="no password") as caught:
            Recipe.model_validate({"dataset": "a/b", key: url})
        assert SECRET not in str(caught.value)
    assert SECRET not in redacted(f"Can't read {url}.") + redacted(f"Can't read {Path(url)}.")
    assert redacted(kept := "http://127.0.0.1:80 has no a/b@latest") == kept


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "check",
        "new dataset",
        "build openai/gsm8k --from",
        "pull a/b",
        "export --for trl a/b",
        "audit a/b --rollouts r --edits",
        "build openai/gsm8k --sample --local_save_dir",
        "browse --store",
        "serve --store",
    ],
)
def test_no_command_uses_or_repeats_a_password(cli, web, tmp_path, monkeypatch, command):
    monkeypatch.setenv("RLPREP_TRACEBACK", "1")
    url = web.url.replace("//", f"//me:{SECRET}@") + f"/{'long/' * 9}a.csv?signature={SECRET}"
    result = cli(*command.split(), url)
    assert (result.code, SECRET in str(result)) == (2, False)
    assert web.requests == list(tmp_path.iterdir()) == []


def test_the_commands_that_new_suggests_hold_no_fragment(cli, web):
    result = cli("new", "dataset", f"{web.url}/a.csv#{SECRET}", "--code")
    assert (f"--from {web.url}/a.csv\n" in result.stdout, SECRET in str(result)) == (True, False)


@pytest.mark.parametrize("content", [None, DATA, gzip.compress(DATA, mtime=0)], ids=range(3))
def test_a_full_tmpdir_is_not_blamed_on_the_input(web, tmp_path, full_disk, content):
    (path := tmp_path / "a.csv").write_bytes(content or b"")

    def read():
        if content:
            return readable(path, path.name, ReadOptions({}), tmp_path, print)
        return Files(f"{web.url}/a.csv", tmp_path)

    with pytest.raises(ServiceError, match=rf"is full \({os.strerror(errno.ENOSPC)}\). Set TMPDIR"):
        read()
    assert len(web.requests) <= 1
