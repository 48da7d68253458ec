"""What `rlprep serve` refuses before it starts anything."""

import socket

import pytest

from tests.support.ports import LOOPBACK, closed_url

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))


@pytest.fixture
def no_listening(monkeypatch):
    """So that a broken guard fails its test, and opens no port."""
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
@pytest.mark.parametrize("password", [None, ""])
def test_beyond_loopback_it_needs_a_password(cli, no_listening, monkeypatch, host, password):
    if password is not None:
        monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", password)
    result = cli("serve", "--host", host)
    assert (result.code, "without authentication" in result.stderr) == (2, True)


def test_a_password_without_a_user_is_refused_and_not_echoed(cli, no_listening, monkeypatch):
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", "hunter2")
    result = cli("serve")
    assert (result.code, "user:password" in result.stderr) == (2, True)
    assert "hunter2" not in result.stderr


def test_a_webhook_that_is_no_url_is_refused_and_not_echoed(cli, no_listening, monkeypatch):
    monkeypatch.setenv("RLPREP_WEBHOOK", "hooks/hunter2")
    result = cli("serve")
    assert (result.code, "webhook" in result.stderr, "hunter2" in result.stderr) == (2, True, False)


def test_a_folder_of_recipes_that_was_named_must_exist(cli, no_listening):
    result = cli("serve", "--recipes=recipies")
    assert (result.code, "recipies is no folder" in result.stderr) == (2, True)


def test_a_taken_port_is_named_with_the_ways_out(cli):
    with socket.create_server((LOOPBACK, 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("serve", f"--port={port}")
    assert (result.code, f"port {port}" in result.stderr) == (1, True)
    assert "PREFECT_API_URL" in result.stderr


def test_a_taken_port_that_was_named_for_the_browser_is_refused(cli, monkeypatch):
    with socket.create_server((LOOPBACK, 0)) as taken, closed_url() as nowhere:
        monkeypatch.setenv("PREFECT_API_URL", f"{nowhere}/api")
        result = cli("serve", f"--browse-port={taken.getsockname()[1]}")
    assert (result.code, "another --browse-port" in result.stderr) == (1, True)


def test_beyond_loopback_the_browser_of_a_joined_server_needs_a_password(cli, monkeypatch, request):
    with closed_url() as nowhere:
        request.getfixturevalue("no_listening")
        monkeypatch.setenv("PREFECT_API_URL", f"{nowhere}/api")
        result = cli("serve", "--browse-host=0.0.0.0")
    assert (result.code, "leave out --browse-host" in result.stderr) == (2, True)


@pytest.mark.parametrize("url", ["data.example", "https://me:hunter2@data.example", "http://a/b"])
def test_a_browse_url_is_only_an_origin_and_is_not_echoed(cli, no_listening, url):
    result = cli("serve", "--browse-url", url)
    assert (result.code, "--browse-url" in result.stderr, url in result.stderr) == (2, True, False)


def test_a_port_is_refused_when_a_server_is_configured(cli, monkeypatch):
    with closed_url() as nowhere:
        monkeypatch.setenv("PREFECT_API_URL", f"{nowhere}/api")
        result = cli("serve", "--port=0")
    assert (result.code, "is configured" in result.stderr) == (2, True)


def test_a_configured_server_that_is_down_is_named(cli, monkeypatch):
    with closed_url() as nowhere:
        monkeypatch.setenv("PREFECT_API_URL", f"{nowhere}/api")
        result = cli("serve", "--browse-port=0")
    assert (result.code, f"{nowhere}/api can't be used" in result.stderr) == (1, True)
