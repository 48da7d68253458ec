"""A Ray cluster as the workers of a build. It is only ever joined, never started."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

# Ray reads this on import. Under `uv run` it would upload the folder and build an environment.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")

import ray
from prefect.context import hydrated_context, serialize_context
from prefect.settings import get_current_settings
from prefect_ray import RayTaskRunner
from prefect_ray.context import remote_options
from ray.exceptions import AuthenticationError, RayError, RayTaskError

from rlprep.flows.ray.address import check_reachable, unreachable
from rlprep.flows.ray.nodes import TaskOptions, cpu_count, python_options, run_on_each_node
from rlprep.flows.ray.notices import send_notice, shown_notices
from rlprep.flows.ray.shared_work import SharedWork, share
from rlprep.flows.server.marker import is_cloud
from rlprep.flows.server.reachable import why_unusable
from rlprep.flows.tasks import TaskRunner
from rlprep.pipelines.errors import RlprepError, ServiceError, first_line
from rlprep.pipelines.runner import Cluster, Item, Progress, Result, with_retries

# One task runs on each CPU and one waits, which also tells an autoscaler that there is more to do.
_TASKS_PER_CPU = 2


class RayCluster(Cluster):
    """Runs Prefect tasks on Ray. Prefect retries a failed task, and Ray one whose worker died."""

    def __init__(self, tasks: RayTaskRunner[Any], options: TaskOptions, progress: Progress) -> None:
        self._tasks, self._options, self._progress = tasks, options, progress

    def run(self, stage: str, work: Callable[[], Result]) -> Result:
        return self.map(stage, lambda _: work(), [None])[0]

    def stream(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        width = _TASKS_PER_CPU * max(cpu_count(), 1)
        runner = TaskRunner(self._progress, width, self._tasks, send_notice)
        try:
            yield from runner.stream(stage, share(partial(_on_worker, work)), items)
        except RayError as error:
            raise ServiceError(
                f"Ray could not finish a task of the stage {stage}: {_cause(error)}. See Ray's "
                "logs. If workers run out of memory, start the nodes with a lower --num-cpus."
            ) from None

    def check_nodes(self, check: Callable[[], None]) -> None:
        """The checks are plain Ray tasks, because a node may be unable to run Prefect tasks."""
        settings = {"settings_context": serialize_context()["settings_context"]}
        for node, answer in run_on_each_node(_check_node, settings, share(check), **self._options):
            refusal = f"The Ray node {node} can't be used."
            try:
                failure = ray.get(answer)
            except RayError as error:
                raise ServiceError(
                    f"{refusal} Is the same rlprep[ray] installed there? {_cause(error)}."
                ) from None
            if failure:
                raise type(failure)(f"{refusal} {failure}")


@contextmanager
def ray_cluster(address: str, progress: Progress) -> Iterator[RayCluster]:
    check_reachable(address)
    try:
        _connect(address)
        options = python_options()
        with RayTaskRunner[Any](address) as tasks, remote_options(**options), shown_notices():
            yield RayCluster(tasks, options, progress)
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except AuthenticationError:
        raise ServiceError(
            f"The Ray cluster at {address} needs its token. Set RAY_AUTH_TOKEN to it, or put it "
            "in ~/.ray/auth_token."
        ) from None
    except (OSError, RuntimeError, ValueError, RayError) as error:
        raise unreachable(address, error) from error
    finally:
        # Ray replaces the handler of SIGTERM, by which Prefect cancels a run.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _on_worker(work: Callable[[Item], Result], item: Item) -> Result:
    try:
        return work(item)
    except ServiceError as error:
        # Name the node, so that the user sets HF_TOKEN or the like on the right machine.
        raise type(error)(
            f"On the Ray node {socket.gethostname()}, which has its own environment: {error}"
        ) from None


def _check_node(settings: dict[str, Any], check: SharedWork) -> RlprepError | None:
    """The error is returned, because Ray would wrap a raised one in its traceback."""
    with hydrated_context(settings):
        if cause := why_unusable():
            url = get_current_settings().api.url or ""
            remedy = (
                "Let every node reach Prefect Cloud. They use the coordinator's PREFECT_API_KEY."
                if is_cloud(url)
                else "Set PREFECT_API_URL to an address that every node reaches, such as that of "
                "`rlprep serve --host ADDRESS`. For 0.0.0.0, nodes are given 127.0.0.1."
            )
            return ServiceError(f"It can't use the Prefect server at {url}: {cause}. {remedy}")
    try:
        with_retries(check)
    except RlprepError as error:
        return error
    return None


def _cause(error: RayError) -> str:
    if isinstance(error, RayTaskError):
        return str(error).strip().rpartition("\n")[2].rstrip(".")  # This ends the traceback.
    return first_line(error)
