import json
import stat
import subprocess
import sys

import pytest

from rlprep.flows.server.marker import Address, claim, served_address
from rlprep.pipelines.errors import ServiceError
from tests.support.ports import closed_url
from tests.support.stores import GSM8K

pytestmark = pytest.mark.slow

ADDRESS = Address("http://127.0.0.1:1/api", "user:password")


@pytest.fixture(autouse=True)
def marker(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    return tmp_path / "rlprep-serve.json"


def test_a_service_is_found_only_while_it_is_ready(marker):
    with claim() as publish:
        assert served_address() is None
        publish(ADDRESS)
        assert served_address() == ADDRESS
        assert stat.S_IMODE(marker.stat().st_mode) == 0o600
    assert (served_address(), marker.read_text()) == (None, "")


def test_a_second_claim_fails_and_leaves_the_first_alone():
    with claim() as publish:
        publish(ADDRESS)
        with pytest.raises(ServiceError, match="running already"), claim():
            pass
        assert served_address() == ADDRESS


def test_a_marker_left_by_a_crash_costs_a_build_not_even_prefects_import(marker, tmp_path):
    marker.write_text(json.dumps({"api_url": ADDRESS.api_url}))
    script = (
        "import sys; from rlprep.flows.cli.main import run; "
        f"sys.exit(run(['build', '{GSM8K}', '--sample']) or 'prefect' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_build_goes_on_without_a_service_that_does_not_answer(rlprep):
    with claim() as publish, closed_url() as nowhere:
        publish(Address(f"{nowhere}/api"))
        result = rlprep("build", GSM8K, "--sample")
    assert (result.code, "`rlprep serve` can't be used" in result.stderr) == (0, True)
