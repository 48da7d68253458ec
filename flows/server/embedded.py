"""A private Prefect server for one run, on the database that `prefect server start` shows.

Importing this module doesn't import Prefect, so the caller's imports overlap the server's start:

    with embedded_server() as server:
        from rlprep.flows.build import build_flow

        with server.connect():
            build_flow(...)
"""

import logging
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from rlprep.flows.server import embedded_main
from rlprep.flows.server.embedded_environment import (
    LOOPBACK,
    client_environment,
    server_environment,
)
from rlprep.pipelines.errors import ServiceError

_START_SECONDS = 300  # Enough to queue behind other runs' migrations on a crowded machine.

_logger = logging.getLogger(__name__)

in_use: ContextVar[bool] = ContextVar("in_use", default=False)
"""Whether flows here run on an embedded server."""


@dataclass(frozen=True)
class EmbeddedServer:
    """A server process that may still be starting. It serves one `connect()`."""

    api_url: str
    process: subprocess.Popen[bytes]
    _auth: str = field(repr=False)
    _lifeline: socket.socket = field(repr=False)

    @contextmanager
    def connect(self) -> Iterator[None]:
        """Run flows on this server. When the block ends, their runs are in the database."""
        from prefect.settings import temporary_settings

        self._wait_until_ready()
        with temporary_settings(
            {
                "api.url": self.api_url,
                "api.auth_string": self._auth,
                "client.csrf_support_enabled": False,
                "client.server_version_check_enabled": False,
                "ui_url": "",  # Or Prefect logs a link to a UI that this server doesn't have.
            }
        ):
            token = in_use.set(True)
            try:
                yield
            finally:
                in_use.reset(token)
                _send_queued_records()
                self._stop()

    def _wait_until_ready(self) -> None:
        self._lifeline.settimeout(_START_SECONDS)
        try:
            with self._lifeline.makefile(encoding="utf-8") as lines:
                answer = lines.readline().strip()
        except TimeoutError:
            answer = f"it was not ready after {_START_SECONDS} s"
        if answer != embedded_main.READY:
            raise _start_failure(answer or f"its process ended with status {self.process.wait()}")

    def _stop(self) -> None:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        # Only a warning: the flow's own outcome stands, whatever became of its history.
        if status := self.process.wait():
            _logger.warning(
                "The embedded Prefect server ended with status %s, so this run's history "
                "may be incomplete.",
                status,
            )


@contextmanager
def embedded_server() -> Iterator[EmbeddedServer]:
    """Start the server in the background. It ends with the block, or with this process."""
    auth = f"rlprep:{secrets.token_urlsafe()}"
    with client_environment(), ExitStack() as cleanup:
        try:
            lifeline, far_end = socket.socketpair()
            cleanup.enter_context(lifeline)
            # Binding here leaves no moment in which another process could take the port.
            with far_end, socket.create_server((LOOPBACK, 0)) as listener:
                api_url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/api"
                process = cleanup.enter_context(_spawn(listener, far_end, auth))
        except OSError as error:
            raise _start_failure(str(error)) from error
        cleanup.callback(process.kill)
        yield EmbeddedServer(api_url, process, auth, lifeline)


def _spawn(listener: socket.socket, lifeline: socket.socket, auth: str) -> subprocess.Popen[bytes]:
    descriptors = (listener.fileno(), lifeline.fileno())
    return subprocess.Popen(
        # -P keeps a `flows` folder in the working directory from shadowing ours.
        [sys.executable, "-P", "-m", embedded_main.__name__, *map(str, descriptors)],
        env=server_environment(auth),
        pass_fds=descriptors,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if os.environ.get("PREFECT_DEBUG_MODE") else subprocess.DEVNULL,
        start_new_session=True,  # It must outlive Ctrl-C, to record that the run was interrupted.
    )


def _send_queued_records() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # A backlog is expected here, so the worker's "Still processing items" would only alarm.
    logging.getLogger(EventsWorker.__name__).setLevel(logging.ERROR)
    APILogWorker.drain_all(timeout=embedded_main.STOP_SECONDS)
    EventsWorker.drain_all(timeout=embedded_main.STOP_SECONDS)


def _start_failure(cause: str) -> ServiceError:
    return ServiceError(
        f"The embedded Prefect server could not start: {cause}. Check Prefect's folder "
        "(PREFECT_HOME, by default ~/.prefect) or choose a new one, or build with --direct."
    )
