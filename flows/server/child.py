"""Starts and stops every child process: Prefect's servers, the runner and the release browser.

A control socket joins parent and child. The child answers on it with one line, READY or why it
can't start. It stops when the parent's end closes, which happens even if the parent is killed.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rlprep.pipelines.errors import ServiceError, UsageError

READY = "ready"
WRONG_USAGE = "usage: "  # An answer with this prefix becomes a UsageError in the parent.
STOP_SECONDS = 90  # Prefect waits up to 60 s for a busy SQLite file.


@dataclass(frozen=True)
class Child:
    label: str
    process: subprocess.Popen[bytes]
    control: socket.socket

    def wait_until_ready(self, timeout: float | None = None, advice: str = "") -> None:
        self.control.settimeout(timeout)
        try:
            with self.control.makefile(encoding="utf-8") as lines:
                line = lines.readline().strip()
        except TimeoutError:
            line = f"it was not ready after {timeout} s"
        if line.startswith(WRONG_USAGE):
            raise UsageError(line.removeprefix(WRONG_USAGE))
        if line != READY:
            cause = line or f"its process ended with status {self.process.wait()}"
            raise ServiceError(f"{self.label} could not start: {cause.rstrip('.')}.{advice}")

    def stop(self) -> int:
        """Let the child finish, kill what is left of its process group, and return its status."""
        if self.control.fileno() != -1:  # The socket is closed if the child was stopped before.
            try:
                with suppress(OSError):
                    self.control.shutdown(socket.SHUT_WR)
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(STOP_SECONDS)
            finally:
                # macOS denies permission when only zombies are left in the group.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self.control.close()
        return self.process.wait()


@contextmanager
def child(
    label: str,
    command: Sequence[str],
    env: Mapping[str, str],
    inherited: Sequence[socket.socket],
    *,
    silent: bool = False,
) -> Iterator[Child]:
    """Run `python -m COMMAND CONTROL_FD`. Nothing that it starts outlives the block."""
    control, far_end = socket.socketpair()
    with control:
        with far_end:
            process = subprocess.Popen(
                # -P keeps a package in the working directory from shadowing ours.
                [sys.executable, "-P", "-m", *command, str(far_end.fileno())],
                env=env,
                pass_fds=[each.fileno() for each in (far_end, *inherited)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if silent else None,
                stderr=subprocess.DEVNULL if silent else None,
                start_new_session=True,  # Ctrl-C reaches only the parent, which stops it in order.
            )
        started = Child(label, process, control)
        try:
            yield started
        finally:
            started.stop()


def answer(control: socket.socket, line: str) -> None:
    """Send the child's one line to its parent, which may have ended."""
    with suppress(OSError):
        control.sendall(f"{' '.join(line.split())}\n".encode(errors="replace"))
