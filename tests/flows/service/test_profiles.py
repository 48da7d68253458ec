import pytest
from prefect.logging import disable_run_logger

from rlprep.flows.service import profiles
from rlprep.schemas.profile import KEY
from tests.support.ports import closed_url


@pytest.mark.parametrize(
    ("key", "listed", "is_allowed"),
    [
        ("", "", True),
        ("hunter2", "", False),
        ("hunter2", "{0}/other/v1, {0}/v1/", True),
        ("hunter2", "{0}", False),
        ("", "{0}/other/v1", False),
    ],
)
def test_the_services_key_goes_only_to_a_listed_endpoint(
    monkeypatch, tmp_path, key, listed, is_allowed
):
    with closed_url() as url, disable_run_logger():
        monkeypatch.setenv(KEY, key)
        monkeypatch.setenv(profiles.ENDPOINTS, listed.format(url))
        fields = {"model": "m", "output": str(tmp_path / "out"), "store": str(tmp_path)}
        state = profiles.from_form.fn("a/b", endpoint=f"{url}/v1", limit=None, **fields)
    assert state.is_failed()
    assert ("has no release a/b" if is_allowed else profiles.ENDPOINTS) in state.message
