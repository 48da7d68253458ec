"""The real server, driven by `tiny_flow.py` in processes of its own."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest

TASKS = 80
PATIENCE = 300

Run = subprocess.Popen[str]
Start = Callable[..., Run]


def environment(home: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if "PREFECT" not in name} | {
        "PREFECT_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    }


@pytest.fixture
def home(tmp_path: Path) -> Path:
    return tmp_path / "home"


@pytest.fixture(scope="module")
def template(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("template")
    script = "from rlprep.flows.server.database import migrate_database; migrate_database()"
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment(folder), check=True)
    return folder


@pytest.fixture
def migrated(template: Path, home: Path) -> None:
    shutil.copytree(template, home)


@pytest.fixture
def start(tmp_path: Path, home: Path) -> Iterator[Start]:
    def start_run(mode: str, **variables: str) -> Run:
        run = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("tiny_flow.py"), mode],
            cwd=tmp_path,
            env=environment(home) | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        cleanup.enter_context(run)
        cleanup.callback(run.kill)
        return run

    with ExitStack() as cleanup:
        yield start_run


def server_of(run: Run) -> tuple[int, httpx.URL]:
    pid, url = run.stdout.readline().split()
    return int(pid), httpx.URL(url)


def finish(run: Run, status: int = 0) -> str:
    _, errors = run.communicate(timeout=PATIENCE)
    assert run.returncode == status, errors
    return errors


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid: int) -> bool:
    """A container may have no init to reap an orphan, so a zombie counts as ended."""
    try:
        os.kill(pid, 0)
        return sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return True


def count(home: Path, rows: str) -> int:
    with closing(sqlite3.connect(home / "prefect.db")) as database:
        return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def assert_recorded(home: Path, runs: int) -> None:
    assert count(home, "flow_run WHERE state_type = 'COMPLETED'") == runs
    assert count(home, "task_run WHERE state_type = 'COMPLETED'") == runs * TASKS
    assert count(home, "log WHERE message LIKE 'hello %'") == runs * TASKS
    assert count(home, "events WHERE event = 'prefect.task-run.Completed'") == runs * TASKS
    assert count(home, "artifact WHERE key = 'report'") == runs


def test_two_first_runs_at_once_are_both_recorded_in_full(start: Start, home: Path) -> None:
    for run in [start("finish"), start("finish")]:
        errors = finish(run)
        assert "WARNING" not in errors
        assert "View at" not in errors
    assert_recorded(home, runs=2)


def test_a_kill_during_migrations_does_not_harm_the_next_run(start: Start, home: Path) -> None:
    run = start("finish")
    pid, _ = server_of(run)
    log = home / "prefect.db.draft" / "prefect.db-wal"
    wait_until(lambda: log.exists() and log.stat().st_size > 500_000)
    os.kill(pid, signal.SIGKILL)
    assert "could not start: its process ended with status -9" in finish(run, status=1)

    finish(start("finish"))
    assert_recorded(home, runs=1)
    assert not log.parent.exists()


@pytest.mark.usefixtures("migrated")
def test_proxies_and_local_packages_do_not_get_in_the_way(start: Start, home: Path) -> None:
    for package in ("flows", "rlprep"):
        (home.parent / package).mkdir()
        (home.parent / package / "__init__.py").write_text("raise SystemExit(3)")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        proxies = dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "ALL_PROXY"], proxy)
        finish(start("finish", **proxies, no_proxy="", NO_PROXY=""))
    assert_recorded(home, runs=1)


@pytest.mark.usefixtures("migrated")
def test_the_server_is_private_and_dies_with_its_killed_parent(start: Start) -> None:
    run = start("hang")
    pid, url = server_of(run)
    assert run.stdout.readline() == "running\n"
    assert url.host == "127.0.0.1"
    with httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE) as client:
        assert client.post("flow_runs/filter").status_code == 401
        health = client.get("health", headers={"Origin": "http://other.invalid"})
    assert health.status_code == 200
    assert "access-control-allow-origin" not in health.headers

    run.kill()
    wait_until(lambda: has_ended(pid))


def test_a_server_that_is_still_starting_dies_with_its_parent(start: Start) -> None:
    run = start("finish")
    pid, _ = server_of(run)
    run.kill()
    wait_until(lambda: has_ended(pid))


@pytest.mark.usefixtures("migrated")
def test_ctrl_c_is_recorded_as_a_crash_without_a_traceback(start: Start, home: Path) -> None:
    run = start("hang")
    pid, _ = server_of(run)
    assert run.stdout.readline() == "running\n"
    os.killpg(run.pid, signal.SIGINT)
    assert "Traceback" not in finish(run, status=130)
    assert has_ended(pid)
    assert count(home, "flow_run WHERE state_type = 'CRASHED'") == 1


def test_a_corrupt_database_is_named_as_the_cause(start: Start, home: Path) -> None:
    home.mkdir()
    (home / "prefect.db").write_text("some other file" * 100)
    errors = finish(start("finish"), status=1)
    assert "file is not a database" in errors
    assert "--direct" in errors
    assert "Traceback" not in errors


@pytest.mark.usefixtures("migrated")
def test_a_database_from_a_newer_prefect_is_named_as_the_cause(start: Start, home: Path) -> None:
    with closing(sqlite3.connect(home / "prefect.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'ffffffffffff'")
    assert "written by a newer Prefect" in finish(start("finish"), status=1)
