"""The Hub stand-in, over a test's own files or over copies of real datasets."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.support.hub import Hub, serve_hub


@pytest.fixture
def hub(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Iterator[Hub]:
    """An empty Hub. This process and its children use it, with an empty cache."""
    from huggingface_hub import constants, hf_api

    home = tmp_path_factory.mktemp("huggingface")
    with serve_hub(tmp_path_factory.mktemp("hub")) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(home))
        # The client has read those variables already, on import.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
        monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
        yield hub


@pytest.fixture(scope="session")
def real_hub(shared_data: Path) -> Iterator[Hub]:
    with serve_hub(shared_data / "hub") as hub:
        yield hub
