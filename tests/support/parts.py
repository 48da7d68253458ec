"""Where the real parts are. A missing one fails the test, because a skip would go unnoticed."""

import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent


def tool(name: str) -> Path:
    """The folder that `make tools` installed under this name."""
    folder = CHECKOUT / ".tools" / name
    if not (folder / ".installed").exists():
        pytest.fail(f"{folder} is not installed: run `make test-all`", pytrace=False)
    return folder


@pytest.fixture(scope="session")
def tokenizer() -> Path:
    """A folder with a real tokenizer and its chat template."""
    return tool("tokenizer")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """Copies of real datasets, kept beside the checkout because they are not ours to publish."""
    folder = (CHECKOUT.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        pytest.fail(f"{folder} is missing: see docs/guides/development.md", pytrace=False)
    return folder
