"""The service's own Prefect server: where it may listen, and how it is set up."""

import os
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from ipaddress import ip_address

from rlprep.flows.server.child import Child, child
from rlprep.flows.server.embedded_environment import EVERY_SERVER, LOOPBACK
from rlprep.flows.server.marker import Address, prefect_home
from rlprep.flows.server.origins import is_loopback
from rlprep.pipelines.errors import ServiceError, UsageError

PORT = 4200
AUTH = "PREFECT_SERVER_API_AUTH_STRING"

_REMEDY = "Choose another --port, or set PREFECT_API_URL to join a Prefect server that is there."
_SETTINGS = EVERY_SERVER | {
    "PREFECT_SERVER_UI_API_URL": "/api",  # By default the UI always calls port 4200.
    "PREFECT_SERVER_UI_ENABLED": "true",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Slots are counted in the database. Leases kept in memory would leak them on a restart.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
        "prefect.server.concurrency.lease_storage.filesystem"
    ),
}


def password_for(host: str, option: str = "--host", risk: str = "run code as you") -> str | None:
    """The server's `user:password`, which is required unless it listens on loopback."""
    auth = os.environ.get(AUTH) or None
    if auth and not re.fullmatch(".+:.+", auth):
        raise UsageError(f"{AUTH} must have the form user:password.")
    if not auth and not is_loopback(host):
        raise UsageError(
            f"Refusing to listen on {host!r} without authentication: whoever reaches the server "
            f"can {risk}. Set {AUTH}=user:password, or leave out {option}."
        )
    return auth


@contextmanager
def own_server(
    host: str | None, port: int | None, env: Mapping[str, str]
) -> Iterator[tuple[Child, Address]]:
    """Start the server in the background. Requests wait in the socket's queue until it is ready."""
    host = LOOPBACK if host is None else host
    auth = password_for(host)
    # By default Prefect copies the UI into its own package, which may be read-only.
    ui_folder = {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(prefect_home() / "rlprep-ui")}
    env = {k: v for k, v in env.items() if k != AUTH or auth} | _SETTINGS | ui_folder
    with listen(host, PORT if port is None else port, _REMEDY) as listener:
        command = ["rlprep.flows.server.server_main", str(listener.fileno()), "--full"]
        address = Address(f"{url_of(listener)}/api", auth)
        with child("The Prefect server", command, env, [listener]) as server:
            listener.close()  # An open copy would make connections hang after the server ends.
            yield server, address


def listen(host: str, port: int, remedy: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ServiceError(f"Can't listen on {host} port {port}: {cause}. {remedy}") from error


def listen_or_default(host: str, port: int | None, default: int, remedy: str) -> socket.socket:
    """With no `port` chosen, take the default one, or any free one if that is taken."""
    if port is None:
        with suppress(ServiceError):
            return listen(host, default, remedy)
    return listen(host, port or 0, remedy)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else LOOPBACK
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
