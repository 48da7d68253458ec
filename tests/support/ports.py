"""Loopback ports: one to listen on, and one that refuses connections."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def closed_url() -> Iterator[str]:
    """A URL that refuses connections, on a port that no other process can take meanwhile."""
    # The port is held by the client end of a connection. One that is only bound would do on
    # Linux, but macOS lets connections to it hang.
    with (
        socket.create_server((LOOPBACK, 0)) as listener,
        socket.create_connection(listener.getsockname(), source_address=(LOOPBACK, 0)) as holder,
    ):
        yield f"http://{LOOPBACK}:{holder.getsockname()[1]}"
