"""Points the test's own process at the real S3 servers."""

import pytest


@pytest.fixture
def use(monkeypatch):
    def set_variables(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)

    return set_variables
