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
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from rlprep.flows.prefect_internals import flush_logs_and_events
from rlprep.flows.server.child import STOP_SECONDS, Child, child
from rlprep.flows.server.embedded_environment import (
    LOOPBACK,
    client_environment,
    server_environment,
)
from rlprep.pipelines.errors import ServiceError

_START_SECONDS = 300  # A server may have to wait for other runs' migrations on a busy machine.
_LABEL = "The embedded Prefect server"
_ENDED_BADLY = "%s ended with status %s, so this run's history may be incomplete."
_ADVICE = (
    " Check Prefect's folder (PREFECT_HOME, by default ~/.prefect) or choose a new one, or build "
    "with --direct."
)

in_use: ContextVar[bool] = ContextVar("in_use", default=False)
"""Whether flows here run on an embedded server."""


@dataclass(frozen=True)
class EmbeddedServer:
    """A server process that may still be starting. It serves one `connect()`."""

    api_url: str
    child: Child
    _auth: str = field(repr=False)

    @contextmanager
    def connect(self) -> Iterator[None]:
        """Run flows on this server. When the block ends, their runs are in the database."""
        from prefect.settings import temporary_settings

        self.child.wait_until_ready(_START_SECONDS, _ADVICE)
        with temporary_settings(
            {
                "api.url": self.api_url,
                "api.auth_string": self._auth,
                "client.csrf_support_enabled": False,
                "client.server_version_check_enabled": False,
                "ui_url": "",  # This server has no UI, so Prefect must not log a link to one.
            }
        ):
            token = in_use.set(True)
            try:
                yield
            finally:
                in_use.reset(token)
                flush_logs_and_events(STOP_SECONDS)
                # This is only a warning, because the flow's outcome doesn't depend on its record.
                if status := self.child.stop():
                    logging.getLogger(__name__).warning(_ENDED_BADLY, _LABEL, status)


@contextmanager
def embedded_server() -> Iterator[EmbeddedServer]:
    """Start the server in the background. It ends with the block, or with this process."""
    auth = f"rlprep:{secrets.token_urlsafe()}"
    silent = not os.environ.get("PREFECT_DEBUG_MODE")
    with client_environment(), ExitStack() as cleanup:
        try:
            # Binding here leaves no moment in which another process could take the port.
            with socket.create_server((LOOPBACK, 0)) as listener:
                api_url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/api"
                command = ["rlprep.flows.server.server_main", str(listener.fileno())]
                server = cleanup.enter_context(
                    child(_LABEL, command, server_environment(auth), [listener], silent=silent)
                )
        except OSError as error:
            raise ServiceError(f"{_LABEL} could not start: {error}.{_ADVICE}") from error
        yield EmbeddedServer(api_url, server, auth)
