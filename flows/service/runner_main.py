"""The runner's process: `python -m rlprep.flows.service.runner_main SETTINGS_JSON CONTROL_FD`.

It begins when a byte arrives on the control socket, which means that the server is ready. It leads
a process group, which also holds each run's process.
"""

import asyncio
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from rlprep.flows.server.child import READY, WRONG_USAGE, answer
from rlprep.flows.service.settings import Settings
from rlprep.flows.terminal import say
from rlprep.pipelines.errors import RlprepError, UsageError, first_line, redacted

_STOP_SECONDS = 45  # Prefect gives a cancelled run 30 s.


def main(control: socket.socket, settings: Settings) -> None:
    begin, serving, stop = threading.Event(), threading.Event(), threading.Event()

    def watch_parent() -> None:
        with suppress(OSError):
            while control.recv(1):
                begin.set()
        stop.set()
        if serving.is_set():
            time.sleep(_STOP_SECONDS)
        _end_group()

    def announce() -> None:
        serving.set()
        answer(control, READY)

    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        from rlprep.flows.service.runner import run  # This loads while the server starts.

        begin.wait()
        asyncio.run(run(settings, announce, stop))
    except Exception as error:
        cause = str(error) if isinstance(error, RlprepError) else redacted(first_line(error))
        if serving.is_set():
            say(("error: ", "bold red"), f"The runner failed: {cause}", stderr=True)
        else:
            answer(control, WRONG_USAGE * isinstance(error, UsageError) + cause)
    finally:
        if stop.is_set():
            _end_group()
    os._exit(1)


def _end_group() -> None:
    """Kill this process and any runs that are left, in case the supervisor is gone."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[2])), Settings.model_validate_json(sys.argv[1]))
