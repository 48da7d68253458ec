"""A build: resolve, scan, select, write, commit."""

from functools import partial

from pipelines.outcome import Outcome
from pipelines.read.chunks import fetch, number
from pipelines.report.attach import attach_report
from pipelines.runner import Runner
from pipelines.stages.commit import commit, describe
from pipelines.stages.resolve import Plan, resolve
from pipelines.stages.scan import scan
from pipelines.stages.select import select
from pipelines.stages.write import plan_files, write
from pipelines.staging import scratch_folder
from schemas.manifest import Manifest
from schemas.recipe import Recipe


def build(recipe: Recipe, runner: Runner) -> Outcome:
    """Publish what the recipe asks for, unless the store already holds it."""
    plan = runner.run("resolve", partial(resolve, recipe))
    manifest = plan.built_before or _produce(plan, runner)
    return runner.run("commit", partial(commit, plan, manifest))


def _produce(plan: Plan, runner: Runner) -> Manifest:
    """Write a version's files. No reader sees them until its manifest is committed."""
    spans = runner.map("fetch", partial(fetch, plan.repo, plan.source.columns), plan.input.files)
    chunks = number(plan.repo, plan.input.files, spans)
    with scratch_folder() as scratch:
        scans = runner.map("scan", partial(scan, plan, scratch), chunks)
        selection = runner.run("select", partial(select, plan, scans))
        if selection.published_before:
            return selection.published_before
        jobs = plan_files(selection, plan.recipe.shard_bytes)
        files = runner.map("write", partial(write, plan.shelf, selection.version), jobs)
        manifest = describe(plan, selection, dict(zip(jobs, files, strict=True)))
        return runner.run("report", partial(attach_report, plan.shelf, selection, manifest))
