"""The Prefect flow that builds one dataset."""

from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any, cast

from prefect import State, flow, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.states import Completed

from rlprep.api.building import publish
from rlprep.api.release import stored
from rlprep.flows.artifacts import headline, record_release
from rlprep.flows.hooks import failed, log_ending, notify
from rlprep.flows.locks import build_lock
from rlprep.flows.remedies import for_this_run
from rlprep.flows.tasks import TaskRunner
from rlprep.pipelines.releases.summary import Summary
from rlprep.pipelines.runner import Cluster, Progress, no_progress, worker_count
from rlprep.pipelines.stages.resolve import target
from rlprep.schemas.manifest import FlowRun
from rlprep.schemas.recipe import Recipe

progress: ContextVar[Progress] = ContextVar("progress", default=no_progress)
"""How a caller in this process follows the run. It can't be a parameter, as those are stored."""

FLOW_OPTIONS: dict[str, Any] = {
    "persist_result": False,
    "on_completion": [log_ending],
    "on_failure": [log_ending, notify],
    "on_crashed": [log_ending, notify],
}
"""The options that all of rlprep's flows share."""


@flow(name="build", **FLOW_OPTIONS)
def build_flow(recipe: Recipe, ray: str | None = None) -> State[Summary]:
    """Build a dataset and publish it as a release."""
    try:
        return run_build(recipe, ray)
    except Exception as error:
        return failed(error)


def run_build(recipe: Recipe, ray: str | None) -> State[Summary]:
    """The body of every flow that builds. The state holds the summary as its result."""
    name = target(recipe)[1]
    name_run(name)
    with build_lock(name), _cluster(ray) as cluster:
        release = publish(recipe, TaskRunner(progress.get(), worker_count()), cluster, _this_run())
    warnings = tuple(map(for_this_run, release.warnings))
    summary = release.summary.model_copy(update={"warnings": warnings})
    logger = get_run_logger()
    for warning in summary.warnings:
        logger.warning("%s", warning)
    logger.info("%s %s@%s", summary.status, release.name, release.version)
    record_release(stored(release), summary)
    is_held_back = recipe.promote and not summary.promoted
    return Completed(
        name="Not promoted" if is_held_back else summary.status.capitalize(),
        message=" ".join((headline(summary), *summary.warnings)),
        data=summary,
    )


def _this_run() -> FlowRun | None:
    context = FlowRunContext.get()
    if not (context and (run := context.flow_run)):
        return None
    deployment = None
    if run.deployment_id:
        try:
            client = cast(SyncPrefectClient, context.client)
            deployment = client.read_deployment(run.deployment_id).name
        except ObjectNotFound:  # Its recipe was removed after this run had begun.
            deployment = str(run.deployment_id)
    return FlowRun(id=str(run.id), name=run.name, deployment=deployment)


def _cluster(address: str | None) -> AbstractContextManager[Cluster | None]:
    if not address:
        return nullcontext()
    from rlprep.flows.ray.cluster import ray_cluster  # It needs the extra.

    return ray_cluster(address, progress.get())


def name_run(name: str) -> None:
    """`flow_run_name` won't do: finding the name can fail, which Prefect would call a crash."""
    context = FlowRunContext.get()
    if context and context.flow_run:
        context.client.set_flow_run_name(context.flow_run.id, name)
        context.flow_run.name = name
