import pytest

from rlprep.flows.server.origins import is_foreign


@pytest.mark.parametrize("host", ["127.0.0.1:4200", "localhost:4200", "[::1]:4200"])
def test_the_ui_and_plain_clients_are_let_in(host):
    assert not is_foreign({"host": host}, has_password=False)
    assert not is_foreign({"host": host, "origin": f"http://{host}"}, has_password=False)


@pytest.mark.parametrize("origin", ["https://pages.example", "http://127.0.0.1:8", "null", "//["])
@pytest.mark.parametrize("has_password", [False, True])
def test_another_origin_is_foreign(origin, has_password):
    assert is_foreign({"host": "127.0.0.1:4200", "origin": origin}, has_password=has_password)


def test_a_name_beyond_loopback_is_answered_only_behind_a_password():
    headers = {"host": "data.example", "origin": "https://data.example"}
    assert is_foreign(headers, has_password=False)
    assert not is_foreign(headers, has_password=True)
