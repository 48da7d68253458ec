"""A real Prefect server with a database of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from tests.support.parts import SCRIPTS
from tests.support.ports import LOOPBACK, free_port
from tests.support.processes import server


@dataclass(frozen=True)
class PrefectServer:
    api_url: str

    @property
    def env(self) -> dict[str, str]:
        return {"PREFECT_API_URL": self.api_url}


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[PrefectServer]:
    port, folder = free_port(), tmp_path_factory.mktemp("prefect")
    api = PrefectServer(f"http://{LOOPBACK}:{port}/api")
    command = [SCRIPTS / "prefect", "server", "start", "--host", LOOPBACK, "--port", str(port)]
    with server([*command, "--no-ui"], port, folder, {"PREFECT_HOME": str(folder), **api.env}):
        yield api
