"""What `--ray` refuses before anything starts."""

import sys

import pytest
from ray._private.utils import check_version_info, compute_version_info

from rlprep.flows.ray.address import check_usable, unreachable
from rlprep.pipelines.errors import UsageError
from tests.support.ports import closed_url
from tests.support.stores import GSM8K


@pytest.fixture
def nowhere():
    with closed_url() as url:
        yield url.removeprefix("http://")


@pytest.mark.parametrize("address", ["local", "auto", "127.0.0.1", "ray://127.0.0.1:1", "a:99999"])
def test_only_the_address_of_a_running_cluster_is_taken(address):
    with pytest.raises(UsageError, match="take the HOST:PORT of a running cluster's head"):
        check_usable(address)


@pytest.mark.parametrize("command", [("build", GSM8K), ("serve",)])
def test_a_missing_extra_is_named(cli, command, nowhere, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_ray", None)
    result = cli(*command, "--ray", nowhere)
    assert result.code == 2
    assert "pip install 'rlprep[ray]'" in result.stderr


def test_a_cluster_that_is_down_fails_the_build_unless_it_is_direct(cli, nowhere, monkeypatch):
    monkeypatch.setenv("RLPREP_RAY", nowhere)
    result = cli("build", GSM8K, "--sample", "--json")
    assert result.code == 1
    assert f"The Ray cluster at {nowhere} can't be reached" in result.json["error"]
    assert cli("build", GSM8K, "--sample", "--direct").code == 0


def test_ray_and_direct_exclude_each_other(cli, nowhere):
    result = cli("build", GSM8K, "--ray", nowhere, "--direct")
    assert result.code == 2
    assert "Give either --ray or --direct" in result.stderr


def test_a_cluster_of_other_versions_is_told_from_one_that_is_down():
    ray_version, python_version = compute_version_info()
    with pytest.raises(RuntimeError) as caught:
        check_version_info({"ray_version": "2.9.0", "python_version": python_version}, "head:1")
    message = str(unreachable("head:1", caught.value))
    assert all(part in message for part in ("Ray: 2.9.0", f"Ray: {ray_version}", "Install"))
