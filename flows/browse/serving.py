"""The browser's process: `python -m rlprep.flows.browse.serving LISTENER CONTROL`.

The arguments are descriptors of sockets. The store and the password come from RLPREP_STORE and
PREFECT_SERVER_API_AUTH_STRING, as other users can see a command line.
"""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rlprep.flows.server.child import READY, answer
from rlprep.flows.server.served import AUTH
from rlprep.pipelines.errors import first_line, redacted


def serve(
    listener: socket.socket, store: str | None, auth: str | None, announce: Callable[[], None]
) -> None:
    """Call `announce` once requests can be answered, and answer them until a signal comes."""
    import uvicorn  # These are imported late, so that a child watches its parent from the start.

    from rlprep.flows.browse.app import create_app

    config = uvicorn.Config(
        create_app(store, auth=auth),
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,  # A browser may hold a connection open.
    )
    announce()
    uvicorn.Server(config).run([listener])


def main(listener: socket.socket, control: socket.socket) -> None:
    threading.Thread(target=_end_with_parent, args=(control,), daemon=True).start()
    try:
        serve(listener, None, os.environ.get(AUTH) or None, lambda: answer(control, READY))
    except Exception as error:
        answer(control, redacted(first_line(error)))
        os._exit(1)


def _end_with_parent(control: socket.socket) -> None:
    with suppress(OSError):
        control.recv(1)
    os._exit(0)  # The site writes nothing, so it has nothing to finish.


if __name__ == "__main__":
    main(*(socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:]))
