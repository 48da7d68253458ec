"""The process that forks workers. When its socket closes, it ends them and itself."""

import gc
import json
import os
import pkgutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

READY = b"ready\n"

_GRACE_SECONDS = 1
_MAX_BATCH = 64
_STRAGGLER_SECONDS = 0.01


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[2]))
    control.setblocking(True)
    try:
        name, *setup = json.loads(sys.argv[1])
        function = pkgutil.resolve_name(name)
        function = function(*setup) if setup else function
    except (Exception, SystemExit):
        control.sendall(traceback.format_exc().encode(errors="replace"))
        return
    gc.freeze()  # Or each worker's collector would touch, and so copy, all that it shares.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    workers: list[int] = []
    with suppress(ConnectionError):
        control.sendall(READY)
        while forked := _fork_for_all_waiting(function, control):
            workers = [*filter(_is_running, workers), *forked]
    for pid in filter(_is_running, workers):
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)


def _fork_for_all_waiting(function: Callable[..., Any], control: socket.socket) -> list[int]:
    """No caller hears of its worker until all have one, as busy workers would starve us."""
    forked: dict[int, Connection] = {}
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        connection = Connection(descriptors[0])
        if (pid := os.fork()) == 0:
            control.close()
            for other in forked.values():
                other.close()
            _work(function, connection)
        forked[pid] = connection
        if len(forked) == _MAX_BATCH or not wait([control], _STRAGGLER_SECONDS):
            break
    for pid, connection in forked.items():
        with connection, suppress(OSError):  # Its caller may have given up.
            os.setpgid(pid, pid)  # So that what the function starts is killed with it.
            connection.send(pid)
    return list(forked)


def _is_running(pid: int) -> bool:
    """Asked as its parent, because a stranger may have the pid by now."""
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == 0
    except ChildProcessError:
        return False


def _work(function: Callable[..., Any], connection: Connection) -> NoReturn:
    try:
        # A process that the function forks must not answer too. Its reply could be taken for that
        # of the next response.
        os.register_at_fork(after_in_child=connection.close)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        while True:
            seconds, arguments = connection.recv()
            # The caller kills a late worker. This is for when it and the server are gone.
            signal.setitimer(signal.ITIMER_REAL, max(seconds, 0) + _GRACE_SECONDS)
            try:
                connection.send((True, function(*arguments)))
            except MemoryError:
                raise
            except BaseException:
                connection.send((False, traceback.format_exc()))
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        os._exit(0)
