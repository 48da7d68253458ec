"""Calling a function in another process, with a deadline, from any thread."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from rlprep_verl.grade import ScorerError
from rlprep_verl.workers import server

_START_SECONDS = 300
_FORK_ATTEMPTS = 3
_EXIT_SECONDS = 0.1  # A dying server's sockets close a moment before it can be seen to be dead.
_KEPT_WORKERS = min(os.cpu_count() or 1, 8)
# A caller waits this share of its time for a free worker, and then gets one of its own. So
# responses that hang can't make a sound one time out in the queue.
_QUEUE_SHARE = 0.1


class Timeout(Exception):  # noqa: N818
    """The work gave no result by its deadline."""


class Crash(Timeout):
    """The work took its process down, and so never will."""


def _receive(connection: Connection, deadline: float) -> Any:
    if connection.poll(max(deadline - time.monotonic(), 0)):
        return connection.recv()
    raise Timeout


@dataclass
class _Worker:
    connection: Connection
    pid: int

    def ask(self, deadline: float, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
        self.connection.send((deadline - time.monotonic(), arguments))
        reply: tuple[bool, Any] = _receive(self.connection, deadline)
        return reply

    def kill(self) -> None:
        """End it, with all that it started."""
        # macOS denies permission when only zombies are left in the group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self.connection.close()


class Pool:
    """Workers for one function. A server imports it once, and forks each worker in milliseconds.

    The trainer's own process is never forked: it has threads, and may hold a GPU. With
    `setup`, the server calls the function with those texts, and the workers run what it returns.
    """

    def __init__(self, function: str, *setup: str, label: str = "") -> None:
        self._target = function, *setup
        self._label = label or function
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_KEPT_WORKERS)
        self._idle: list[_Worker] = []
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self) -> None:
        """Import the function now, or raise `ScorerError`."""
        with self._lock:
            self._control()

    def call(self, seconds: float, *arguments: Any) -> Any:
        """The deadline runs once the server is up: a slow import is no fault of the response."""
        self.start()
        deadline = time.monotonic() + seconds
        has_turn = self._turns.acquire(timeout=seconds * _QUEUE_SHARE)
        try:
            succeeded, result = self._ask(deadline, arguments)
        finally:
            if has_turn:
                self._turns.release()
        if not succeeded:
            raise ScorerError(f"{self._label} failed:\n{result}")
        return result

    def _ask(self, deadline: float, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
        worker = self._take_idle() or self._fork(deadline)
        try:
            reply = worker.ask(deadline, arguments)
        except BaseException as error:
            worker.kill()
            if isinstance(error, EOFError | OSError):
                raise (Crash if time.monotonic() < deadline else Timeout) from error
            raise
        with self._lock:
            if len(self._idle) < _KEPT_WORKERS:
                self._idle.append(worker)
            else:
                worker.kill()
        return reply

    def _take_idle(self) -> _Worker | None:
        with self._lock:
            while self._idle:
                worker = self._idle.pop()
                if not worker.connection.poll():  # An idle worker is readable only if it died.
                    return worker
                worker.connection.close()
        return None

    def _fork(self, deadline: float) -> _Worker:
        """A server that dies before it forks is replaced, so the response isn't blamed for it."""
        for _ in range(_FORK_ATTEMPTS):
            ours, theirs = socket.socketpair()
            for end in ours, theirs:
                end.setblocking(True)  # Whatever `socket.setdefaulttimeout` says.
            with theirs, self._lock, suppress(ConnectionError):
                socket.send_fds(self._control(), [b"+"], [theirs.fileno()])
            connection = Connection(ours.detach())
            with suppress(EOFError, ConnectionError):
                return _Worker(connection, _receive(connection, deadline))
            time.sleep(_EXIT_SECONDS)
        raise ScorerError(f"No worker could be started for {self._label}.")

    def _control(self) -> socket.socket:
        if self._server and self._server[0].poll() is not None:
            self._server[1].close()
            self._server = None
        self._server = self._server or _start(self._target, self._label)
        return self._server[1]


def _start(target: tuple[str, ...], label: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    control, theirs = socket.socketpair()
    # The server sees the modules that we see, and no others from the working directory.
    code = f"import sys; sys.path[:] = sys.argv[3:]; import {server.__name__} as s; s.main()"
    arguments = [json.dumps(target), str(theirs.fileno()), *map(str, sys.path)]
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-c", code, *arguments],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    control.settimeout(_START_SECONDS)
    try:
        with control.makefile("rb") as lines:
            if (report := lines.readline()) == server.READY:
                return process, control
            cause = (report + lines.read()).decode(errors="replace") or "Its process ended."
    except TimeoutError:
        cause = f"It was not ready after {_START_SECONDS} s."
    control.close()
    process.kill()
    process.wait()
    raise ScorerError(f"{label} can't be loaded:\n{cause}")


_pools: dict[tuple[str, ...], Pool] = {}
# A forked trainer must not talk to its parent's workers.
os.register_at_fork(after_in_child=_pools.clear)


def pool(function: str, *setup: str, label: str = "") -> Pool:
    """The pool of `module:name`."""
    key = function, *setup
    return _pools.get(key) or _pools.setdefault(key, Pool(*key, label=label))
