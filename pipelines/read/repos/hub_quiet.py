"""Keeps the Hub's client from drawing bars, logging signed URLs and stalling, while we use it.

Its settings belong to the whole process, which may be a user's, so they are put back afterwards.
"""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from huggingface_hub import constants
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

# The client logs each retry with its URL, and the libraries under it log every request.
_LOGGERS = ("huggingface_hub", "httpx2", "httpcore2")

XET_TIMEOUT_SECONDS = 10
# By default Xet retries in silence for many minutes, and our own retries would multiply that.
_XET_SETTINGS = {
    "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "1",
    "HF_XET_CLIENT_RETRY_BASE_DELAY": "500ms",
    "HF_XET_CLIENT_CONNECT_TIMEOUT": f"{XET_TIMEOUT_SECONDS}s",
    "HF_XET_CLIENT_READ_TIMEOUT": f"{XET_TIMEOUT_SECONDS}s",
}


class _Quiet:
    """The first thread to enter changes the settings, and the last to leave restores them."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._silence()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()

    def _silence(self) -> None:
        """A user who sets the client's own variables gets what those ask for."""
        for name in _XET_SETTINGS.keys() - os.environ.keys():
            os.environ[name] = _XET_SETTINGS[name]
            self._undo.callback(os.environ.pop, name, None)
        if "HF_HUB_VERBOSITY" not in os.environ:
            for logger in map(logging.getLogger, _LOGGERS):
                self._undo.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
        if constants.HF_HUB_DISABLE_PROGRESS_BARS is None and not are_progress_bars_disabled():
            disable_progress_bars()
            self._undo.callback(enable_progress_bars)


quietly = _Quiet()
