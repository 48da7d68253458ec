"""Starts child processes, waits for servers to listen, and leaves none of them running."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tests.support.ports import LOOPBACK

# Generous, because a first Prefect start migrates its database while other tests load the cores.
START_SECONDS = 120
STOP_SECONDS = 5


@contextmanager
def child(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Run a command in a process group of its own, and end that group on the way out."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            # macOS denies permission when only zombies are left in the group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def server(
    command: Sequence[str | Path], port: int, folder: Path, env: Mapping[str, str]
) -> Iterator[None]:
    """Run a server in `folder` while the block lasts, which begins once `port` is open."""
    log = folder / "server.log"
    with (
        log.open("w") as output,
        child(command, cwd=folder, env={**os.environ, **env}, stdout=output, stderr=output) as ours,
    ):
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if ours.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not open port {port}:\n{log.read_text()}")
            time.sleep(0.05)
        yield


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
