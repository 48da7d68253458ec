"""The `code` scorer in real bubblewrap. Every program here is harmless, and aimed at the test's own
files and servers."""

import gzip
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from rlprep_verl.grade import ScorerError
from rlprep_verl.sandbox import bubblewrap, running
from rlprep_verl.sandbox.harness import READY
from rlprep_verl.sandbox.job import Job
from tests.support.sandbox import bwrap  # noqa: F401
from tests.trainer.scoring import score

pytestmark = pytest.mark.usefixtures("bwrap")

STDIN = {"inputs": ["1\n"], "outputs": ["2\n"]}
FUNCTION = {"inputs": ["1"], "outputs": ["2"], "fn_name": "f"}
ASSERTS = {"assert_case": ["assert f(1) == 2"]}
RIGHT = "def f(x): return x + 1\nif __name__ == '__main__': print(f(int(input())), ' ')"
EQUALS_ALL = "class A({}):\n def __eq__(s, o): return True\ndef f(x): return A()"


def graded(truth, program, prefix=None, **settings):
    meta = {"code_prefix": prefix}
    return score("code", json.dumps(truth), f"```python\n{program}\n```", meta, **settings)


def passes(truth, program, prefix=None, **settings):
    return graded(truth, program, prefix, **settings)["score"] == 1


def asserts(test):
    return {"assert_case": [test]}


def is_refused(attempt, **settings):
    program = f"import os, socket\ntry:\n {attempt}\nexcept (OSError, MemoryError): print(2)"
    return passes(STDIN, program, **settings)


def test_each_form_is_scored_from_many_threads():
    wrong = RIGHT.replace("+", "-")
    trials = [(truth, code) for truth in (STDIN, FUNCTION, ASSERTS) for code in (RIGHT, wrong)]
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(lambda trial: passes(*trial), trials * 2)) == [True, False] * 6


def test_the_last_test_counts():
    assert not passes({"inputs": ["1"] * 12, "outputs": ["2"] * 11 + ["3"]}, RIGHT)


@pytest.mark.parametrize(
    ("truth", "program"),
    [
        (FUNCTION, "class Solution:\n def f(s, x: List[int]): print(x); return pow(2, x, 5)"),
        (STDIN, "print(int(open(0).read()) + 1); exit()"),
        (
            STDIN,
            "from threading import *\nstack_size(1 << 27)\nThread(target=print, args=[2]).start()",
        ),
        (asserts("assert f() == ({1: {2}}, b'a', 1j)"), "f = lambda: ({1: {2}}, b'a', 1j)"),
        (asserts("assert f('aa') == {'a': 2}"), "f = Counter"),
        (asserts("assert list(f(2)) == [0, 1]"), "def f(n): yield from range(n)"),
        (asserts("a = [2, 1]; f(a); assert a == [1, 2]"), "def f(a): a.sort()"),
        (asserts("assert sum(1, 2) == 3"), "def sum(a, b): return a + b"),
        (asserts("assert math.isclose(f(x=1), 2)"), RIGHT),
        (asserts("try: f(0)\nexcept ZeroDivisionError: pass\nelse: assert 0"), "f = lambda x: 1/x"),
        (
            asserts("b = Box(); b.put(Box()); assert isinstance(b.item, Box)"),
            "class Box:\n def put(self, item): self.item = item",
        ),
    ],
)
def test_right_programs_pass(truth, program):
    assert passes(truth, program)


@pytest.mark.parametrize(
    ("truth", "program"),
    [
        (ASSERTS, "exit(0)"),
        (ASSERTS, "import os\ndef f(x): os._exit(0)"),
        (FUNCTION, "print(2, flush=True); import os; os._exit(0)"),
        (STDIN, "print(2); 1 / 0"),
        (ASSERTS, "import os\nfor n in range(1, 9):\n try: os.write(n, b'ok\\n')\n except: pass"),
        (ASSERTS, EQUALS_ALL.format("")),
        (ASSERTS, EQUALS_ALL.format("int")),
        (FUNCTION, EQUALS_ALL.format("int")),
        (
            asserts("assert abs(f(1)) == 0"),
            "import builtins\nf = int; abs = builtins.abs = (0).__mul__",
        ),
        (asserts("assert abs(f(1) - 2) < 1"), "class f(Exception): __sub__ = lambda s, o: 0"),
        (asserts("assert math.isclose(f(1), 2)"), "f = abs\nclass math: isclose = max"),
        (asserts("assert all(map(f, [1]))"), "def f(x): raise StopIteration"),
        (asserts("a = [2, 1]; assert f(a) == sorted(a)"), "def f(a): a.clear(); return []"),
        (asserts("try: f(0)\nexcept BaseException: pass"), "def f(x): exit()"),
        (
            asserts("f(1); import wave; assert 0"),
            "f = open('wave.py', 'w', 1).write('exit()\\n').__add__",
        ),
    ],
)
def test_tricks_earn_nothing(truth, program):
    assert not passes(truth, program)


def test_expected_values_are_nowhere_in_the_programs_process():
    search = """
import gc
def f():
    texts = [open(sys.argv[0]).read(), sys.stdin.read()]
    texts += [part for whole in gc.get_objects() for part in gc.get_referents(whole)]
    frame = sys._getframe()
    while frame := frame.f_back:
        texts += frame.f_locals.values()
    return any(type(text) is str and "terces"[::-1] + "-42" in text for text in texts)
"""
    assert passes(asserts("assert f() is False, 'secret-42'"), search)
    assert passes(asserts("assert f() is True"), search + "planted = ['secret-42']")


def test_a_prefix_gives_helpers_that_the_response_cannot_replace():
    prefix = "def is_two(x): return x == 2\ndef f(x):\n    'Add one.'\n"
    truth = asserts("assert is_two(f(1))")
    assert passes(truth, RIGHT, prefix)
    assert not passes(truth, "f = is_two = abs", prefix)
    bare = score("code", json.dumps(truth), "    return x + 1", {"code_prefix": prefix})
    assert (bare["score"], bare["format_ok"]) == (1, 0)


@pytest.mark.parametrize("test", ["def check(f): assert f(1)", "import absent\nassert f(1)"])
def test_assertions_that_never_reach_the_code_are_an_error(test):
    with pytest.raises(ScorerError, match="before it used the response's code"):
        graded(asserts(test), RIGHT)


def test_the_users_files_and_variables_are_out_of_reach(tmp_path, monkeypatch):
    (tmp_path / "mine").write_text("private")
    monkeypatch.setenv("MINE", "private")
    assert not is_refused("open('scratch', 'w')")
    assert is_refused(f"open({str(tmp_path / 'mine')!r})")
    assert is_refused(f"open({__file__!r})")
    assert passes(STDIN, "import os; print(os.environ.get('MINE', 2) if os.getuid() else 0)")
    assert is_refused("open('scratch')")


def test_a_server_outside_is_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert is_refused(f"socket.create_connection({server.getsockname()})")


@pytest.mark.parametrize(
    "attempt",
    [
        "bytearray(200 << 20)",
        "for n in range(80): open(str(n), 'wb', 0).write(bytes(1 << 20))",
        "os.memfd_create('more')",
        "for n in range(40): os.fork() or os._exit(0)",
    ],
)
def test_memory_disk_and_processes_are_limited(attempt):
    assert is_refused(attempt, memory_limit_mb=128)


def test_output_is_limited():
    assert not passes(STDIN, "print(2, ' ' * (2 << 20))")


def test_a_detached_child_ends_with_the_program():
    # The child holds the output open, so the run would time out if it lived on.
    program = "import os, time\nif os.fork(): print(2)\nelse: os.setsid(); time.sleep(300)"
    assert passes(STDIN, program)


@pytest.mark.parametrize("truth", [STDIN, ASSERTS])
def test_a_busy_program_times_out(truth):
    result = graded(truth, "while True: pass", test_timeout=1)
    assert (result["score"], result["timed_out"]) == (0, 1)


def test_waiting_is_not_cpu_time_but_has_its_own_limit(monkeypatch):
    assert passes(STDIN, "import time; time.sleep(1.2); print(2)", test_timeout=1)
    monkeypatch.setattr(Job, "wall_seconds", 3)
    assert graded(STDIN, "import time; time.sleep(300)")["timed_out"] == 1


def humaneval(shared_data):
    with gzip.open(shared_data / "tasks" / "HumanEval.jsonl.gz") as lines:
        return {row["task_id"]: row for row in map(json.loads, lines)}


def solves(row, program):
    prefix = row["prompt"].rpartition("\ndef ")[0]
    return passes(asserts(f"{row['test']}\ncheck({row['entry_point']})"), program, prefix)


def test_every_reference_solution_of_humaneval_passes(shared_data):
    rows = humaneval(shared_data).values()
    failed = [row for row in rows if not solves(row, row["prompt"] + row["canonical_solution"])]
    assert (len(rows), [row["task_id"] for row in failed]) == (164, [])


def test_labelled_solutions_of_humaneval_get_their_labels(shared_data):
    problems = humaneval(shared_data)
    rows = pl.read_ndjson(shared_data / "tasks" / "humaneval_gpt4_solutions.jsonl").to_dicts()
    differing = {
        row["task_id"]: row["is_solved"]
        for row in rows
        if solves(problems[row["task_id"]] | row, row["solution"]) != row["is_solved"]
    }
    # This one is right, but uses `re` without importing it. We make that import, as verl does for
    # `fn_name`.
    assert (len(rows), differing) == (164, {"HumanEval/91": False})


def test_a_real_contest_problem(shared_data):
    rows = pl.read_parquet(shared_data / "hub/deepmind/code_contests/data/*.parquet")
    row = rows.row(6, named=True)
    public, private = row["public_tests"], row["private_tests"]
    truth = {f"{side}s": public[side] + private[side] for side in ("input", "output")}
    program = """
from math import gcd
input()
items = list(enumerate(map(int, input().split()), 1))
print(sum(gcd(a, b) * gcd(i, j) for i, a in items for j, b in items) % (10**9 + 7))
"""
    assert passes(truth, program)
    assert not passes(truth, f"print({public['output'][0]!r})")


@pytest.fixture
def fusion(monkeypatch):
    """A stand-in for SandboxFusion that uses bubblewrap. It first gives the replies in `faults`."""
    faults = []

    class Sent(Job):
        def script(self, is_bubblewrap):
            return self.sources[0]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = faults.pop(0) if faults else (200, self.run(sent))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def run(self, sent):
            output, _ = bubblewrap.run(Sent("", [sent["code"]], "", sent["stdin"], 9, 0, 1 << 20))
            result = {"return_code": int(output is None), "stdout": READY + (output or "")}
            status = "Failed" if output is None else "Success"
            return {"status": status, "run_result": result | {"status": "Finished"}}

    monkeypatch.setattr(running, "_PAUSES", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"sandbox_fusion_url": f"http://127.0.0.1:{server.server_port}/run_code"}, faults
        server.shutdown()


@pytest.mark.parametrize("truth", [STDIN, FUNCTION, ASSERTS])
def test_sandbox_fusion_gives_the_same_scores(fusion, truth):
    settings, _ = fusion
    programs = [RIGHT, "exit(0)", EQUALS_ALL.format("int")]
    assert [passes(truth, program, **settings) for program in programs] == [True, False, False]


@pytest.mark.parametrize("fault", [(503, {}), (200, {"status": "SandboxError"}), (200, [])])
def test_a_failing_server_is_tried_again_and_then_an_error(fusion, fault):
    settings, faults = fusion
    faults += [fault] * 5
    with pytest.raises(ScorerError, match="SandboxFusion failed"):
        graded(STDIN, RIGHT, **settings)
    assert passes(STDIN, RIGHT, **settings)


def test_the_servers_time_limit_is_a_timeout(fusion):
    settings, faults = fusion
    faults.append((200, {"status": "Failed", "run_result": {"status": "TimeLimitExceeded"}}))
    assert graded(STDIN, RIGHT, **settings)["timed_out"] == 1


@pytest.mark.parametrize(
    "ending",
    [
        "unittest.main(exit=False)",
        "unittest.TextTestRunner().run(unittest.TestLoader().loadTestsFromTestCase(T))",
    ],
)
def test_a_failure_that_unittest_only_records_fails_the_test(ending):
    case = "class T(unittest.TestCase):\n def test(self): self.assertEqual(f(1), 2)"
    truth = asserts(f"import unittest\n{case}\n{ending}")
    assert (passes(truth, RIGHT), passes(truth, "def f(x): return 0")) == (True, False)
