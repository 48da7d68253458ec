"""`make demo`, with the Prefect server that it starts."""

import json
import os
from contextlib import ExitStack

from tests.support.parts import CHECKOUT
from tests.support.processes import child
from tests.test_make import MAKE, PIPES


def test_two_demos_at_once_both_run_the_flow_with_no_set_up(cli, store, tmp_path):
    command = [*MAKE, "demo", f"STORE={store}", "ARGS=--json"]
    env = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    with ExitStack() as stack:
        runs = [stack.enter_context(child(command, cwd=CHECKOUT, env=env, **PIPES)) for _ in "ab"]
        outputs = [run.communicate(timeout=300) for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    for _, stderr in outputs:
        first, *stages = stderr.splitlines()
        assert first == "Running the Prefect flow on an embedded server"
        assert all(line.startswith("  ") for line in stages), stderr
    built = [json.loads(stdout) for stdout, _ in outputs]
    assert sorted(each["status"] for each in built) == ["published", "unchanged"]
    direct = cli("build", "openai/aqua_rat", "--sample", "--store", "direct", "--json").json
    assert {each["version"] for each in built} == {direct["version"]}
