"""Brings a worker's notice of a wait to the coordinator's terminal, through Ray's key-value store.

Ray could forward all that workers print, but libraries print signed URLs.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import ray
from ray.experimental import internal_kv

from rlprep.flows.terminal import say_warning

_POLL_SECONDS = 0.5


def send_notice(message: str) -> None:
    internal_kv._internal_kv_put(_key(), message)


@contextmanager
def shown_notices() -> Iterator[None]:
    key, done = _key(), threading.Event()

    def show() -> None:
        while not done.wait(_POLL_SECONDS):
            with suppress(Exception):  # The Prefect log has the notice too.
                if message := internal_kv._internal_kv_get(key):
                    internal_kv._internal_kv_del(key)
                    say_warning(message.decode())

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(_POLL_SECONDS)


def _key() -> str:
    return f"rlprep-notice-{ray.get_runtime_context().get_job_id()}"
