"""How a build's work is run. The stages are the same on local threads and on Prefect."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count
from typing import Protocol, TypeVar

from pipelines.errors import NoAnswerError, PassingError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Told a stage's name, how many of its items are done, and how many there are."""

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0)
"""Seconds. Short enough that a service which is down fails a build within half a minute."""

_MAX_WORKERS = 8


def worker_count() -> int:
    """One per core, but capped: each holds a batch or a shard in memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


def worth_retrying(error: BaseException, attempts: int) -> bool:
    allowed = 1 if isinstance(error, NoAnswerError) else len(RETRY_DELAYS)
    return isinstance(error, PassingError) and attempts <= allowed


def with_retries(work: Callable[[], Result]) -> Result:
    for attempts in count(1):
        try:
            return work()
        except PassingError as error:
            if not worth_retrying(error, attempts):
                raise
        time.sleep(RETRY_DELAYS[attempts - 1])
    raise AssertionError("unreachable")


class Runner(Protocol):
    """Runs work, again after a passing fault. So all work is safe to repeat."""

    def run(self, stage: str, work: Callable[[], Result]) -> Result: ...

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Results in the order of the items. The first failure drops the work not yet begun."""
        ...


class ThreadRunner:
    """Threads suffice, because polars, Arrow and hashlib all release the GIL."""

    def __init__(self, progress: Progress = lambda stage, done, total: None) -> None:
        self._progress = progress

    def run(self, stage: str, work: Callable[[], Result]) -> Result:
        self._progress(stage, 0, 1)
        result = with_retries(work)
        self._progress(stage, 1, 1)
        return result

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        def attempt(item: Item) -> Result:
            return with_retries(lambda: work(item))

        self._progress(stage, 0, len(items))
        pool = ThreadPoolExecutor(worker_count())
        try:
            futures = [pool.submit(attempt, item) for item in items]
            for done, future in enumerate(as_completed(futures), start=1):
                future.result()
                self._progress(stage, done, len(items))
            return [future.result() for future in futures]
        finally:
            # Ctrl-C must not wait for a long download or upload.
            pool.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
