"""`rlprep audit` runs constant programs in the real sandbox."""

from tests.flows.cli.test_audit import audited, recipe
from tests.flows.cli.test_own_scorers import built
from tests.support.sandbox import bwrap_env


def test_tests_that_a_constant_passes_are_exposed_in_the_sandbox(cli, monkeypatch):
    tests = [{"inputs": [f"{n}\n"], "outputs": ["YES\n"]} for n in range(2)]
    rows = [{"q": f"Is the input below {n + 5}?", "a": each} for n, each in enumerate(tests)]
    built(cli, recipe("programs", rows, scorer="code"))
    monkeypatch.setenv("RLPREP_BWRAP", bwrap_env()["RLPREP_BWRAP"])
    assert audited(cli, "programs")["blind"]["constant program"] == 1
