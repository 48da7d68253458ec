"""A build: resolve, scan, select, write, commit."""

from functools import partial
from pathlib import Path

from pipelines.outcome import Outcome
from pipelines.report.attach import attach_report
from pipelines.runner import Runner
from pipelines.stages.commit import commit, describe
from pipelines.stages.resolve import Plan, resolve
from pipelines.stages.scan import cut, scan
from pipelines.stages.select import select
from pipelines.stages.write import plan_files, write
from pipelines.staging import scratch_folder
from schemas.manifest import Findings, Manifest
from schemas.recipe import Recipe


def build(recipe: Recipe, runner: Runner) -> Outcome:
    """Publish what the recipe asks for, unless the store already holds it."""
    with scratch_folder() as scratch:
        plan = runner.run("resolve", partial(resolve, recipe, scratch))
        manifest, findings = plan.built_before or _produce(plan, runner, scratch)
    return runner.run("commit", partial(commit, plan, manifest, findings))


def _produce(plan: Plan, runner: Runner, scratch: Path) -> tuple[Manifest, Findings]:
    """Write a version's files. No reader sees them until its manifest is committed."""
    chunks = cut(plan, runner, scratch)
    scans = runner.map("scan", partial(scan, plan, scratch), chunks)
    selection = runner.run("select", partial(select, plan, scans))
    if selection.published_before:
        return selection.published_before, selection.findings
    jobs = plan_files(plan, selection)
    files = runner.map("write", partial(write, plan.shelf, selection.version), jobs)
    manifest = describe(plan, selection, dict(zip(jobs, files, strict=True)))
    manifest = runner.run("report", partial(attach_report, plan.shelf, selection, manifest))
    return manifest, selection.findings
