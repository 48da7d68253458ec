import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rlprep_verl import ScorerError
from tests.support.parts import CHECKOUT
from tests.support.processes import child
from tests.trainer.scoring import boxed, score

pytestmark = pytest.mark.slow

ENTRY_POINTS = """[rlprep_verl.scorers]
obey = tests.trainer.own_scorers:obey
absent = no_such_module:score
"""
PRELUDE = "from tests.trainer.scoring import *\n"
SYMBOLIC = "score('math', 'x+x', boxed('2x'))['score']"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder on the path, in which a user's scorers are installed."""
    package = tmp_path / "own-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: own\nVersion: 1\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{CHECKOUT}")
    return tmp_path


def python(code):
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + code], capture_output=True, text=True, timeout=100
    )


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def are_gone(*pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True)
    return all(state.startswith(b"Z") for state in states.stdout.split())


def test_a_users_scorer_gives_a_number_or_a_grade():
    assert [score("obey", "", "0.25")[key] for key in ("score", "acc")] == [0.25, 0]
    result = score("obey", "Rome", "grade", meta=0.5)
    assert (result["score"], result["format_ok"], result["pred"]) == (0.5, 0, "Rome")
    assert score("obey", "Rome", "grade", meta=0.5, strict=True)["score"] == 0


@pytest.mark.parametrize(
    ("scorer", "response", "message"),
    [
        ("absent", "1", "No module named 'no_such_module'"),
        ("obey", "words", "ValueError"),
        ("obey", "exit", "took its process down"),
        *(("obey", result, "from 0 to 1") for result in ("2", "nan", "none")),
    ],
)
def test_a_broken_scorer_raises(scorer, response, message):
    with pytest.raises(ScorerError, match=message):
        score(scorer, "", response)


@pytest.mark.parametrize(
    ("library", "module"),
    [
        ("flint", "raise ImportError('gone')"),
        ("pint", "def UnitRegistry(*a, **k): raise OSError('gone')"),
    ],
)
def test_a_missing_or_broken_library_raises(site, library, module):
    (site / f"{library}.py").write_text(module)
    errors = python(SYMBOLIC).stderr
    assert "ScorerError" in errors
    assert "Error: gone" in errors


def test_endless_answers_among_64_callers_time_out_and_spare_the_sound_ones():
    def call(n):
        endless = r"\sum_{a=1}^{999}\sum_{b=1}^{999}\sum_{c=1}^{999} x"
        return score(
            "math", rf"\sum_{{k=0}}^{{{n + 1}}} x", boxed(endless if n % 4 else f"{n + 2}x")
        )

    with ThreadPoolExecutor(64) as threads:
        results = [(r["score"], r["timed_out"]) for r in threads.map(call, range(64))]
    assert results == [(1, 0), (0, 1), (0, 1), (0, 1)] * 16
    assert call(4)["score"] == 1


def test_a_stuck_worker_is_killed_with_what_it_started(site):
    assert score("obey", site / "pids", "hang", timeout=1)["timed_out"] == 1
    worker, _, helper = (site / "pids").read_text().split()
    eventually(lambda: are_gone(worker, helper))
    assert score("obey", "", "1")["score"] == 1


def test_a_killed_server_and_worker_are_replaced(site):
    for _ in range(3):
        worker, server = score("obey", "", "pids")["pred"].split()
        os.kill(int(worker), signal.SIGKILL)
        eventually(lambda worker=worker: are_gone(worker))
        os.kill(int(server), signal.SIGKILL)
        assert score("obey", "", "1")["score"] == 1


def test_nothing_outlives_a_parent_that_exits():
    pids = python("print(score('obey', '', 'pids')['pred'])").stdout.split()
    assert len(pids) == 2
    eventually(lambda: are_gone(*pids))


def test_nothing_outlives_a_parent_that_is_killed_while_scoring(site):
    pids = site / "pids"
    pids.touch()
    code = f"{PRELUDE}score('obey', {str(pids)!r}, 'hang', timeout=100)"
    with child([sys.executable, "-c", code]) as parent:
        eventually(pids.read_text)
        parent.kill()
        eventually(lambda: are_gone(*pids.read_text().split()))


def test_a_forked_daemon_gets_workers_of_its_own():
    done = python("""
import multiprocessing
def show(): print(score('obey', '', 'pids')['pred'], flush=True)
show()
daemon = multiprocessing.get_context('fork').Process(target=show, daemon=True)
daemon.start()
daemon.join()
show()
""")
    before, daemons, after = done.stdout.splitlines()
    assert before == after
    assert set(before.split()).isdisjoint(daemons.split())


def test_a_default_socket_timeout_does_not_reach_the_workers():
    done = python("""
import socket, time
socket.setdefaulttimeout(60)
for _ in range(2):
    print(score('obey', '', 'pids')['pred'])
    time.sleep(0.1)
""")
    first, second = done.stdout.splitlines()
    assert first == second != ""
