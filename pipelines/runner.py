"""How a build's work is run. The stages are the same on local threads and on Prefect."""

import os
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from rlprep.pipelines.errors import NoAnswerError, TransientError
from rlprep.pipelines.waits import Notify, Waits, current_waits, log_notice

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Is called with a stage's name, how many of its items are done, and how many there are."""

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0)
"""The waits in seconds, short enough that a service which is down fails a build promptly."""

_MAX_WORKERS = 8
_AHEAD = 4


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of work that nobody follows."""


def worker_count() -> int:
    """There is one worker for each core, up to a cap, since each holds a shard in memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


def worth_retrying(error: BaseException, attempts: int) -> bool:
    allowed = 1 if isinstance(error, NoAnswerError) else len(RETRY_DELAYS)
    return isinstance(error, TransientError) and attempts <= allowed


def attempt(work: Callable[[], Result], waits: Waits) -> Result:
    """Run work whose caller retries it. Nothing inside it then retries, or the waits multiply."""
    token = current_waits.set(waits)
    try:
        return work()
    finally:
        current_waits.reset(token)


def with_retries(work: Callable[[], Result], waits: Waits | None = None) -> Result:
    """Run work, and again after a transient error. Prefect's task retries read the same policy."""
    if current_waits.get():
        return work()
    waits = waits or Waits()
    for attempts, delay in enumerate(RETRY_DELAYS, start=1):
        try:
            return attempt(work, waits)
        except TransientError as error:
            if not worth_retrying(error, attempts):
                raise
        time.sleep(delay)
    return attempt(work, waits)


def close_feeder(items: Iterable[object]) -> None:
    """End the stage that feeds one which has ended, so that none of its tasks goes on waiting."""
    if isinstance(items, Generator):
        items.close()


class Runner(ABC):
    """Runs work, and again after a transient error. All work must therefore be safe to repeat."""

    @abstractmethod
    def run(self, stage: str, work: Callable[[], Result]) -> Result: ...

    @abstractmethod
    def stream(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """Yield the results in the order of the items, while later ones are being worked out.

        One stage can thus feed the next while both run. A failure drops the work not yet begun.
        """

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        return list(self.stream(stage, work, items))


class Cluster(Runner):
    """Runs work on other machines. The work is pickled once, and each item and result by itself."""

    @abstractmethod
    def check_nodes(self, check: Callable[[], None]) -> None:
        """Raise unless every machine is fit for work, and passes this check."""


class StageProgress:
    """A stage's progress. While items are still coming, the total is one more than are known."""

    def __init__(self, stage: str, items: Iterable[object], progress: Progress) -> None:
        self._stage, self._progress, self._done = stage, progress, 0
        self._total = len(items) if isinstance(items, Sized) else None
        self._known = 0
        progress(stage, 0, 1 if self._total is None else self._total)

    def begun(self) -> None:
        self._known += 1

    def done(self) -> None:
        self._done += 1
        self._progress(self._stage, self._done, self._total or self._known + 1)

    def ended(self) -> None:
        if self._total is None:
            self._progress(self._stage, self._done, self._done)


class ThreadRunner(Runner):
    """Threads suffice, because polars, Arrow and hashlib all release the GIL."""

    def __init__(self, progress: Progress = no_progress, notify: Notify = log_notice) -> None:
        self._progress, self._notify = progress, notify

    def run(self, stage: str, work: Callable[[], Result]) -> Result:
        self._progress(stage, 0, 1)
        result = with_retries(work, Waits(self._notify))
        self._progress(stage, 1, 1)
        return result

    def stream(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        counter = StageProgress(stage, items, self._progress)
        pool = ThreadPoolExecutor(worker_count())
        queued: deque[Future[Result]] = deque()
        stop = threading.Event()

        def oldest() -> Result:
            result = queued.popleft().result()
            counter.done()
            return result

        try:
            for item in items:
                waits = Waits(self._notify, stop)
                queued.append(pool.submit(with_retries, partial(work, item), waits))
                counter.begun()
                if len(queued) > _AHEAD * worker_count():
                    yield oldest()
            while queued:
                yield oldest()
            counter.ended()
        finally:
            stop.set()
            close_feeder(items)
            # Ctrl-C, or a reader that has failed, must not wait for a long download or upload.
            is_dropped = isinstance(sys.exception(), KeyboardInterrupt | GeneratorExit)
            pool.shutdown(wait=not is_dropped, cancel_futures=True)
