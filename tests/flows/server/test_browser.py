import socket

import pytest

from rlprep.flows.server import browser
from rlprep.flows.server.links import release_url, store_identity
from rlprep.flows.server.marker import Address, claim
from tests.support.ports import LOOPBACK

URL = "https://data.example"


@pytest.fixture
def linked(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    with claim() as publish:

        def serve(store):
            publish(Address(f"{URL}/api", browse_url=URL, store=store_identity(str(store))))
            return lambda other: release_url(str(other), "acme/set", "0123456789ab") is not None

        yield serve


def test_a_run_links_only_to_a_browser_of_its_own_folder(linked, tmp_path):
    (tmp_path / "alias").symlink_to(tmp_path / "store")
    has_link = linked(tmp_path / "store")
    assert [has_link(tmp_path / name) for name in ("store", "alias", "store/inner")] == [
        True,
        True,
        False,
    ]


def test_a_run_links_only_to_a_browser_of_its_own_bucket(linked, monkeypatch):
    has_link = linked("s3://bucket/data")
    assert (has_link("s3a://bucket/data/"), has_link("s3://bucket")) == (True, False)
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://other.example")
    assert not has_link("s3://bucket/data")


def test_a_taken_default_port_gives_way_to_a_free_one(monkeypatch, capsys):
    options = browser.BrowseOptions(host=None, port=None, url=None)
    with socket.create_server((LOOPBACK, 0)) as taken:
        monkeypatch.setattr(browser, "PORT", taken.getsockname()[1])
        with browser.reserve_browser(LOOPBACK, options, None, {}) as reserved:
            assert reserved.url == f"http://{LOOPBACK}:{reserved.listener.getsockname()[1]}"
    assert f"Port {browser.PORT} is taken" in capsys.readouterr().err
