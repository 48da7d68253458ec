"""A child process on a lifeline. It answers once, and stops when our end closes, as by kill -9."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rlprep.flows.server.embedded_main import READY, STOP_SECONDS
from rlprep.pipelines.errors import ServiceError, UsageError

LIFELINE = "{lifeline}"
"""Stands, among a child's arguments, for the descriptor of its end."""
WRONG_USAGE = "usage: "
"""Begins an answer that blames the options."""


@dataclass(frozen=True)
class Child:
    label: str
    process: subprocess.Popen[bytes]
    lifeline: socket.socket

    def wait_until_ready(self) -> None:
        with self.lifeline.makefile(encoding="utf-8") as lines:
            answer = lines.readline().strip()
        if answer.startswith(WRONG_USAGE):
            raise UsageError(answer.removeprefix(WRONG_USAGE))
        if answer != READY:
            cause = answer or f"its process ended with status {self.process.wait()}"
            raise ServiceError(f"{self.label} could not start: {cause.rstrip('.')}.")


@contextmanager
def child(
    label: str, arguments: Sequence[str], env: Mapping[str, str], inherited: Sequence[socket.socket]
) -> Iterator[Child]:
    """Run `python -m` with these arguments. Nothing that it starts outlives the block."""
    lifeline, far_end = socket.socketpair()
    with lifeline:
        with far_end:
            words = [str(far_end.fileno()) if word == LIFELINE else word for word in arguments]
            process = subprocess.Popen(
                [sys.executable, "-m", *words],
                env=env,
                pass_fds=[each.fileno() for each in (far_end, *inherited)],
                stdin=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for us, who stop the children in order.
            )
        try:
            yield Child(label, process, lifeline)
        finally:
            try:
                with suppress(OSError):
                    lifeline.shutdown(socket.SHUT_WR)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_SECONDS)
            finally:
                # macOS denies permission when only zombies are left in the group.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
