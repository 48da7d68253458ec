"""A server's process: `python -m rlprep.flows.server.server_main LISTENER [--full] CONTROL`.

The arguments are descriptors of sockets. `--full` adds the UI and the scheduler for `rlprep serve`.
Prefect is imported late, so that the control socket is watched from the start.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from contextlib import suppress

from rlprep.flows.server.child import READY, STOP_SECONDS, answer


def main(listener: socket.socket, control: socket.socket, *, full: bool = False) -> None:
    serving, stop = threading.Event(), threading.Event()
    threading.Thread(target=_watch_parent, args=(control, serving, stop), daemon=True).start()

    def announce() -> None:
        serving.set()
        answer(control, READY)
        gc.freeze()
        gc.enable()

    gc.disable()  # Starting makes many objects that all stay alive, so collecting is wasted time.
    try:
        from rlprep.flows.server.api import serve
        from rlprep.flows.server.database import migrate_database

        migrate_database()
        asyncio.run(serve(listener, announce, stop, full=full))
    except Exception as error:
        answer(control, _describe(error))
        os._exit(1)
    os._exit(0)  # Everything is committed, so the parent need not wait for Python's teardown.


def _watch_parent(control: socket.socket, serving: threading.Event, stop: threading.Event) -> None:
    with suppress(OSError):
        control.recv(1)
    if serving.is_set():
        stop.set()
        time.sleep(STOP_SECONDS)
    os._exit(1)


def _describe(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error  # SQLAlchemy wraps the driver's error.
    text = " ".join(str(cause).split())[:300]
    if "Can't locate revision" in text:
        return f"its database was written by a newer Prefect ({text})"
    return f"{type(cause).__name__}: {text}"


if __name__ == "__main__":
    sockets = (socket.socket(fileno=int(descriptor)) for descriptor in (sys.argv[1], sys.argv[-1]))
    main(*sockets, full="--full" in sys.argv)
