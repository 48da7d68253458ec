"""A running `rlprep serve`, Prefect's API as tests read it, and a webhook that keeps its posts."""

import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

from tests.support.parts import SCRIPTS
from tests.support.ports import LOOPBACK
from tests.support.processes import child

PATIENCE = 120
WEBHOOK_SECRET = "T0-hunter4"
_ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def eventually(
    probe: Callable[[], Any], explain: Callable[[], object] = str, seconds: float = PATIENCE
) -> Any:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"It never happened. {explain()}"
        time.sleep(0.25)
    return found


@dataclass
class Api:
    url: str
    auth: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        self._client = httpx.Client(base_url=f"{self.url}/api", auth=self.auth, timeout=PATIENCE)

    def call(self, method: str, path: str, body: object = None) -> Any:
        def answer() -> httpx.Response | None:
            # A busy SQLite file gives 503, which Prefect's own client also retries.
            response = self._client.request(method, path, json=body)
            return None if response.status_code == 503 else response

        response = eventually(answer).raise_for_status()
        return response.json() if response.content else None

    def find(self, kind: str, **query: object) -> list[dict]:
        return self.call("POST", f"/{kind}/filter", query)

    def deployments(self) -> dict[str, dict]:
        return {each["name"]: each for each in self.find("deployments")}

    def start(self, deployment: str, **parameters: object) -> dict:
        path = f"/deployments/{self.deployments()[deployment]['id']}/create_flow_run"
        return self.call("POST", path, {"parameters": parameters})

    def cancel(self, run: dict) -> None:
        """The UI's request, which is forced."""
        body = {"state": {"type": "CANCELLING"}, "force": True}
        self.call("POST", f"/flow_runs/{run['id']}/set_state", body)

    def add_schedule(self, deployment: str, cron: str, **details: object) -> None:
        path = f"/deployments/{self.deployments()[deployment]['id']}/schedules"
        self.call("POST", path, [{"schedule": {"cron": cron, "timezone": "UTC"}, **details}])

    def crons(self, deployment: str) -> dict[str, str | None]:
        """The slug of each cron line. No line may stand twice."""
        schedules = self.deployments()[deployment]["schedules"]
        found = {each["schedule"]["cron"]: each["slug"] for each in schedules}
        assert len(found) == len(schedules)
        return found

    def ended(self, run: dict) -> dict:
        def read() -> dict:
            return self.call("GET", f"/flow_runs/{run['id']}")

        return eventually(lambda: (now := read())["state_type"] in _ENDED and now, read)

    def runs(self, name: str) -> list[dict]:
        return self.find("flow_runs", flow_runs={"name": {"any_": [name]}}, sort="START_TIME_ASC")

    def logs(self, run: dict) -> str:
        found = self.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
        return "\n".join(log["message"] for log in found)

    def artifacts(self, run: dict) -> dict[str, dict]:
        found = self.find("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
        return {each["key"]: each for each in found}


@dataclass
class Service:
    process: subprocess.Popen[str]
    log: Path
    api: Api

    @property
    def output(self) -> str:
        return self.log.read_text()

    @property
    def browse_url(self) -> str:
        return re.findall(r"Browse releases on (\S+)", self.output)[0]

    def family(self) -> dict[int, str]:
        """Its process and all of that one's descendants, with their command lines."""
        table = process_table()
        members = [self.process.pid]
        for member in members:
            members += [pid for pid, (parent, _) in table.items() if parent == member]
        return {pid: table[pid][1] for pid in members if pid in table}

    def run_processes(self) -> list[int]:
        return [pid for pid, line in self.family().items() if "spawn_main" in line]

    def wait_until_idle(self) -> None:
        """A run's process lasts a while after its run has ended."""
        eventually(lambda: not self.run_processes(), self.family)

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE)


def assert_ended(family: Mapping[int, str]) -> None:
    """A process that was just killed stays listed until the kernel next runs it."""

    def left() -> list[str]:
        return [family[pid] for pid in family.keys() & process_table().keys()]

    eventually(lambda: not left(), left, seconds=3)


def process_table() -> dict[int, tuple[int, str]]:
    """Each live process's parent and command line."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(None, 3) for line in listing.splitlines())
    return {int(row[0]): (int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")}


@contextmanager
def serving(
    folder: Path, env: Mapping[str, str], *flags: str, program: Path = SCRIPTS / "rlprep"
) -> Iterator[Service]:
    """`rlprep serve` in this folder, which also holds its Prefect folder, `home`."""
    log = folder / "serve.log"
    merged = {**os.environ, "PREFECT_HOME": str(folder / "home"), **env}
    command = [program, "serve", "--port=0", *flags]
    with (
        log.open("w") as output,
        child(command, cwd=folder, env=merged, stdout=output, stderr=output) as process,
    ):

        def address() -> re.Match[str] | None:
            assert process.poll() is None, log.read_text()
            return re.search(r"Serving on (\S+) ", log.read_text())

        auth = env.get("PREFECT_SERVER_API_AUTH_STRING")
        api = Api(eventually(address, log.read_text)[1], auth and tuple(auth.split(":")))
        yield Service(process, log, api)


class Webhook(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}/hooks/{WEBHOOK_SECRET}"
        self.posts: list[dict] = []
        self.statuses: list[int] = []
        """The next answers. After them, 200."""

    def about(self, run: dict) -> list[dict]:
        return [post for post in self.posts if run["id"] in (post["url"] or "")]


class _Handler(BaseHTTPRequestHandler):
    server: Webhook

    def do_POST(self) -> None:
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response_only(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", self.server.url)
        self.end_headers()


@contextmanager
def serve_webhook() -> Iterator[Webhook]:
    with Webhook() as webhook:
        threading.Thread(target=webhook.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield webhook
        finally:
            webhook.shutdown()
