"""The long waits that a service asks for: who is told of them, and what ends them early."""

import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from rlprep.pipelines.errors import ServiceError

Notify = Callable[[str], None]
"""Tells the user at once why work is waiting."""


def log_notice(message: str) -> None:
    logging.getLogger("rlprep").warning("%s", message)


@dataclass
class Waits:
    """The waits of one task. Its attempts share them, so a retry gets no new allowance."""

    notify: Notify = log_notice
    stop: threading.Event | None = None
    """Is set when the build ends, since Ctrl-C reaches only the main thread."""
    seconds: float = 0

    def wait(self, seconds: float, why: str) -> None:
        self.notify(why)
        self.seconds += seconds
        if (self.stop or threading.Event()).wait(seconds):
            raise ServiceError("The build ended while this task was waiting.")


current_waits: ContextVar[Waits | None] = ContextVar("current_waits", default=None)
"""The waits of the task that is being attempted, if one is."""
