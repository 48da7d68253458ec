"""A real OpenAI-compatible server: llama.cpp with SmolLM2-135M-Instruct."""

import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.error import HTTPError

import pytest

from tests.support.parts import tool
from tests.support.ports import LOOPBACK, free_port
from tests.support.processes import START_SECONDS, server


@dataclass(frozen=True)
class ModelServer:
    endpoint: str
    model: str = "smollm2"
    slots: int = 4
    context: int = 1024
    """The tokens that each slot holds."""


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ModelServer]:
    port, folder = free_port(), tmp_path_factory.mktemp("llama")
    ours = ModelServer(f"http://{LOOPBACK}:{port}/v1")
    command = [tool("services") / "bin" / "llama-server", "-m", tool("model") / "model.gguf"]
    flags = f"--host {LOOPBACK} --port {port} --alias {ours.model} --offline --no-webui -t 1"
    sizes = f"-np {ours.slots} -c {ours.slots * ours.context}"
    with server([*command, *flags.split(), *sizes.split()], port, folder, {}):
        _await_model(f"http://{LOOPBACK}:{port}/health")
        yield ours


def _await_model(health: str) -> None:
    """The port opens before the model is loaded, and answers 503 until then."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            urllib.request.urlopen(health, timeout=START_SECONDS).close()
            return
        except HTTPError as error:
            error.close()
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
