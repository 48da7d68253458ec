"""A build's work as Prefect tasks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.futures import as_completed

from pipelines.errors import RlprepError
from pipelines.runner import RETRY_DELAYS, Item, Progress, Result, worth_retrying


def _should_retry(_: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and worth_retrying(state.data, run.run_count)


@task(
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=list(RETRY_DELAYS),
    retry_condition_fn=_should_retry,
    # The store is the cache. Results are keys and plans, of no use after the run.
    cache_policy=NO_CACHE,
    persist_result=False,
)
def _step(work: Callable[[], Any]) -> Any:
    """Its one argument is a callable, so Prefect has no data to walk through or record."""
    try:
        return work()
    except RlprepError as error:
        # Prefect logs the chain of causes, and a library's own message may quote a secret.
        raise error from None


class TaskRunner:
    """One task for each stage, or for each of its items, on the flow's task runner."""

    def __init__(self, progress: Progress, width: int) -> None:
        self._progress, self._width = progress, width

    def run(self, stage: str, work: Callable[[], Result]) -> Result:
        self._progress(stage, 0, 1)
        result: Result = _step.with_options(name=stage, task_run_name=stage)(work)
        self._progress(stage, 1, 1)
        return result

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        self._progress(stage, 0, len(items))
        results: dict[int, Result] = {}
        waiting = list(enumerate(items))[::-1]
        running: dict[Any, int] = {}
        try:
            while waiting or running:
                # Submitting only as workers come free leaves nothing queued after a failure.
                while waiting and len(running) < self._width:
                    number, item = waiting.pop()
                    name = f"{stage} {number + 1}/{len(items)}"
                    step = _step.with_options(name=stage, task_run_name=name)
                    running[step.submit(partial(work, item))] = number
                future = next(as_completed(list(running)))
                results[running.pop(future)] = future.result()
                self._progress(stage, len(results), len(items))
        except Exception:
            for future in running:
                future.wait()
            raise
        return [results[number] for number in range(len(items))]
