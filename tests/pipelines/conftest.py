from pathlib import Path

import pytest


@pytest.fixture
def repo(tmp_path: Path) -> Path:
    """An empty folder for upstream files, with room for stores beside it."""
    folder = tmp_path / "repo"
    folder.mkdir()
    return folder
