"""A server's process: `python -m rlprep.flows.server.embedded_main LISTENER_FD LIFELINE_FD [--full]`.

It answers on the lifeline with one line, READY or why it can't start, and stops when the
parent's end closes. Prefect is imported late, so that the lifeline is watched from the start.
`--full` is for `rlprep serve`, and adds the UI and the scheduler.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from contextlib import suppress

READY = "ready"
STOP_SECONDS = 90  # Longer than the 60 s for which Prefect waits on a busy SQLite file.


def main(listener: socket.socket, lifeline: socket.socket, *, full: bool = False) -> None:
    serving, stop = threading.Event(), threading.Event()
    threading.Thread(target=_watch_parent, args=(lifeline, serving, stop), daemon=True).start()

    def announce() -> None:
        serving.set()
        with suppress(OSError):
            lifeline.sendall(f"{READY}\n".encode())
        gc.freeze()
        gc.enable()

    gc.disable()  # Starting makes many objects that all stay alive, so collecting is wasted time.
    try:
        from rlprep.flows.server.database import migrate_database
        from rlprep.flows.server.embedded_api import serve

        migrate_database()
        asyncio.run(serve(listener, announce, stop, full=full))
    except Exception as error:
        lifeline.sendall(f"{_describe(error)}\n".encode(errors="replace"))
        os._exit(1)
    os._exit(0)  # All is committed, and the parent would wait for the interpreter's teardown.


def _watch_parent(lifeline: socket.socket, serving: threading.Event, stop: threading.Event) -> None:
    with suppress(OSError):
        lifeline.recv(1)
    if serving.is_set():
        stop.set()
        time.sleep(STOP_SECONDS)
    os._exit(1)


def _describe(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error  # SQLAlchemy buries it under the statement.
    text = " ".join(str(cause).split())[:300]
    if "Can't locate revision" in text:
        return f"its database was written by a newer Prefect ({text})"
    return f"{type(cause).__name__}: {text}"


if __name__ == "__main__":
    sockets = (socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:3])
    main(*sockets, full="--full" in sys.argv)
