"""Calling a function in another process, with a deadline, from any thread."""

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
_KEPT_WORKERS = min(os.cpu_count() or 1, 8)
# A caller waits this share of its time for a free worker, and then gets one of its own. So
# responses that hang can't make a sound one time out in the queue.
_QUEUE_SHARE = 0.1


class Timeout(Exception):  # noqa: N818
    """The work outlasted its deadline, or took its process down."""


@dataclass
class _Worker:
    connection: Connection
    pid: int | None = None

    def ask(self, deadline: float, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
        if self.pid is None:
            self.pid = self._receive(deadline)
        self.connection.send((deadline - time.monotonic(), arguments))
        reply: tuple[bool, Any] = self._receive(deadline)
        return reply

    def _receive(self, deadline: float) -> Any:
        if self.connection.poll(max(deadline - time.monotonic(), 0)):
            return self.connection.recv()
        if self.pid:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        raise Timeout


class Pool:
    """Workers for one function. A server imports it once, and forks each worker in milliseconds.

    The trainer's own process is never forked: it has threads, and may hold a GPU.
    """

    def __init__(self, function: str) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_KEPT_WORKERS)
        self._idle: list[_Worker] = []
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def call(self, seconds: float, *arguments: Any) -> Any:
        """The deadline runs once the server is up: a slow import is no fault of the response."""
        with self._lock:
            self._control()
        deadline = time.monotonic() + seconds
        has_turn = self._turns.acquire(timeout=seconds * _QUEUE_SHARE)
        try:
            succeeded, result = self._ask(deadline, arguments)
        finally:
            if has_turn:
                self._turns.release()
        if not succeeded:
            raise ScorerError(f"{self._function} failed:\n{result}")
        return result

    def _ask(self, deadline: float, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
        worker = self._take()
        try:
            reply = worker.ask(deadline, arguments)
        except BaseException as error:
            worker.connection.close()
            if isinstance(error, EOFError | OSError):
                raise Timeout from error
            raise
        with self._lock:
            if len(self._idle) < _KEPT_WORKERS:
                self._idle.append(worker)
            else:
                worker.connection.close()
        return reply

    def _take(self) -> _Worker:
        with self._lock:
            while self._idle:
                worker = self._idle.pop()
                if not worker.connection.poll():  # An idle worker is readable only if it died.
                    return worker
                worker.connection.close()
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._control(), [b"+"], [theirs.fileno()])
            ours.setblocking(True)
            return _Worker(Connection(ours.detach()))

    def _control(self) -> socket.socket:
        if self._server and self._server[0].poll() is not None:
            self._server[1].close()
            self._server = None
        self._server = self._server or _start(self._function)
        return self._server[1]


def _start(function: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    control, theirs = socket.socketpair()
    # The server sees the modules that we see, and no others from the working directory.
    code = f"import sys; sys.path[:] = sys.argv[3:]; import {server.__name__} as s; s.main()"
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-c", code, function, str(theirs.fileno()), *map(str, sys.path)],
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
    raise ScorerError(f"{function} can't be loaded:\n{cause}")


_pools: dict[str, Pool] = {}
# A forked trainer must not talk to its parent's workers.
os.register_at_fork(after_in_child=_pools.clear)


def pool(function: str) -> Pool:
    """The pool of `module:name`."""
    return _pools.get(function) or _pools.setdefault(function, Pool(function))
