"""Prefect Cloud takes a key, and has its pages on another host."""

import pytest

from rlprep.flows.server.marker import Address
from tests.support.prefect_cloud import KEY, serve_cloud
from tests.support.stores import GSM8K


def test_links_go_to_the_workspaces_pages():
    address = Address("https://api.prefect.cloud/api/accounts/a1/workspaces/w1/")
    assert address.ui_url == "https://app.prefect.cloud/account/a1/workspace/w1"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"api.key": f"{KEY}x"}, "Check PREFECT_API_URL and PREFECT_API_KEY, or build"),
        ({"api.key": f"{KEY}\n"}, "PREFECT_API_KEY holds a character that no key has"),
        ({"api.key": KEY, "api.auth_string": "a:b"}, "unset PREFECT_API_AUTH_STRING"),
    ],
)
def test_a_refused_key_is_named_but_not_quoted(cli, monkeypatch, settings, told):
    from prefect.settings import temporary_settings

    with serve_cloud(0) as env:  # No request gets past the stand-in.
        monkeypatch.setenv("PREFECT_API_URL", url := env["PREFECT_API_URL"])
        with temporary_settings({"api.url": url, "cloud.api_url": url, **settings}):
            result = cli("build", GSM8K, "--sample", "--json")
    assert told in result.json["error"]
    assert KEY not in str(result)
