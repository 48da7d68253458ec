"""The Prefect flow that builds one dataset."""

from contextvars import ContextVar

from prefect import flow, get_run_logger

from flows.summary import Summary, summarise
from flows.tasks import TaskRunner
from pipelines.build import build
from pipelines.runner import Progress, worker_count
from schemas.recipe import Recipe

progress: ContextVar[Progress] = ContextVar("progress", default=lambda stage, done, total: None)
"""For a caller in the same process. A flow's parameters are stored, so it can't be one."""


@flow(name="build", flow_run_name="{recipe.dataset}", persist_result=False)
def build_flow(recipe: Recipe) -> Summary:
    """Build a dataset and publish it as a release."""
    outcome = build(recipe, TaskRunner(progress.get(), worker_count()))
    logger = get_run_logger()
    for warning in outcome.warnings:
        logger.warning("%s", warning)
    logger.info("%s %s", outcome.status, outcome.release.label)
    return summarise(outcome)
