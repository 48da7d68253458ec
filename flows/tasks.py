"""A build's work as Prefect tasks."""

import logging
import threading
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import islice
from typing import Any

from prefect import Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.futures import PrefectFuture, as_completed
from prefect.task_runners import TaskRunner as PrefectTaskRunner

from rlprep.flows.remedies import for_this_run
from rlprep.flows.terminal import say_warning
from rlprep.pipelines.errors import RlprepError
from rlprep.pipelines.runner import (
    RETRY_DELAYS,
    Item,
    Progress,
    Result,
    Runner,
    StageProgress,
    attempt,
    close_feeder,
    worth_retrying,
)
from rlprep.pipelines.waits import Notify, Waits


def _should_retry(_: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and worth_retrying(state.data, run.run_count)


def _is_news(record: logging.LogRecord) -> bool:
    """A line for each task that completed would bury the run's own. Retries and failures stay."""
    return record.msg != "Finished in state Completed()"


def _notify(show: Notify, message: str) -> None:
    get_run_logger().warning("%s", message)
    show(message)


@task(
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=list(RETRY_DELAYS),
    retry_condition_fn=_should_retry,
    # The store is the cache. A task's result is of no use after the run.
    cache_policy=NO_CACHE,
    persist_result=False,
)
def _task(work: Callable[[], Any]) -> Any:
    """Its one argument is a callable, so Prefect has no data to walk through or record."""
    logging.getLogger("prefect.task_runs").addFilter(_is_news)  # This may be a Ray worker.
    try:
        return work()
    except RlprepError as error:
        error.args = (for_this_run(str(error)),)
        # Prefect logs the chain of causes, and a library's own message may quote a secret.
        raise error from None


class TaskRunner(Runner):
    """Runs each stage or item as a task, on `tasks` or else on the flow's own task runner."""

    def __init__(
        self,
        progress: Progress,
        width: int,
        tasks: PrefectTaskRunner[Any] | None = None,
        show: Notify = say_warning,
    ) -> None:
        self._progress, self._width, self._tasks = progress, width, tasks
        self._notify = partial(_notify, show)

    def run(self, stage: str, work: Callable[[], Result]) -> Result:
        self._progress(stage, 0, 1)
        named = _task.with_options(name=stage, task_run_name=stage)
        result: Result = named(partial(attempt, work, Waits(self._notify)))
        self._progress(stage, 1, 1)
        return result

    def stream(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        counter = StageProgress(stage, items, self._progress)
        waiting = enumerate(items)
        running: dict[Any, int] = {}
        results: dict[int, Result] = {}
        given = 0
        stop = threading.Event()
        try:
            while True:
                # Submitting only as workers come free leaves nothing queued after a failure.
                for number, item in islice(waiting, self._width - len(running)):
                    named = _task.with_options(name=stage, task_run_name=f"{stage} {number + 1}")
                    running[self._submit(named, partial(work, item), stop)] = number
                    counter.begun()
                while given in results:
                    yield results.pop(given)
                    given += 1
                if not running:
                    return counter.ended()
                future = next(as_completed(list(running)))
                results[running.pop(future)] = future.result()
                counter.done()
        except Exception:
            stop.set()
            for future in running:
                future.wait()
            raise
        finally:
            stop.set()
            close_feeder(items)

    def _submit(
        self, named: Task[..., Any], work: Callable[[], Any], stop: threading.Event
    ) -> PrefectFuture[Any]:
        future: PrefectFuture[Any]
        if self._tasks:  # An event can't be sent to Ray, which ends a build's tasks by itself.
            sent = partial(attempt, work, Waits(self._notify))
            future = self._tasks.submit(named, {"work": sent})
        else:
            future = named.submit(partial(attempt, work, Waits(self._notify, stop)))
        return future
