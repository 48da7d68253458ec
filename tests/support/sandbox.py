"""Points the `code` scorer at the bubblewrap that `make tools` installed."""

import pytest

from tests.support.parts import tool


def bwrap_env() -> dict[str, str]:
    """The variables that a child process needs to find the sandbox."""
    return {"RLPREP_BWRAP": str(tool("services") / "bin" / "bwrap")}


@pytest.fixture
def bwrap(monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    """Sets those variables in the test's own process, and returns them."""
    for name, value in bwrap_env().items():
        monkeypatch.setenv(name, value)
    return bwrap_env()
