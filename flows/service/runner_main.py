"""The runner's process: `python -m rlprep.flows.service.runner_main LIFELINE_FD SETTINGS_JSON`.

It begins when a byte comes on the lifeline, answers with one line, READY or why it can't start,
and stops when the other end closes. It leads a process group, which also holds each run's process.
"""

import asyncio
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from rlprep.flows.server.child import WRONG_USAGE
from rlprep.flows.server.embedded_main import READY
from rlprep.flows.service.settings import Settings
from rlprep.flows.terminal import say
from rlprep.pipelines.errors import RlprepError, UsageError, first_line, redacted

_STOP_SECONDS = 45  # Prefect gives a cancelled run 30 s.


def main(lifeline: socket.socket, settings: Settings) -> None:
    begin, serving, stop = threading.Event(), threading.Event(), threading.Event()

    def watch_parent() -> None:
        with suppress(OSError):
            while lifeline.recv(1):
                begin.set()
        stop.set()
        if serving.is_set():
            time.sleep(_STOP_SECONDS)
        _end_group()

    def answer(line: str) -> None:
        with suppress(OSError):
            lifeline.sendall(f"{' '.join(line.split())}\n".encode(errors="replace"))

    def announce() -> None:
        serving.set()
        answer(READY)

    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        from rlprep.flows.service.runner import run  # Slow, so it overlaps the server's start.

        begin.wait()
        asyncio.run(run(settings, announce, stop))
    except Exception as error:
        cause = str(error) if isinstance(error, RlprepError) else redacted(first_line(error))
        if serving.is_set():
            say(("error: ", "bold red"), f"The runner failed: {cause}", stderr=True)
        else:
            answer(WRONG_USAGE * isinstance(error, UsageError) + cause)
    finally:
        if stop.is_set():
            _end_group()
    os._exit(1)


def _end_group() -> None:
    """The supervisor may be gone, and then nobody else would end a run that is left."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), Settings.model_validate_json(sys.argv[2]))
