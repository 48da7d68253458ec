"""A build: resolve, scan, select, write, commit."""

from functools import partial

from pipelines.cluster.workers import cluster_site
from pipelines.report.attach import attach_report
from pipelines.runner import Cluster, Runner
from pipelines.stages.commit import commit, describe
from pipelines.stages.fetch import cut, load
from pipelines.stages.resolve import Plan, resolve
from pipelines.stages.scan import scan
from pipelines.stages.select import select
from pipelines.stages.site import LocalSite, Site
from pipelines.stages.write import plan_files, write
from pipelines.staging import scratch_folder
from pipelines.store.release import Outcome
from schemas.manifest import Findings, Manifest
from schemas.recipe import Recipe


def build(recipe: Recipe, runner: Runner, cluster: Cluster | None = None) -> Outcome:
    """Publish what the recipe asks for, unless the store already holds it."""
    with scratch_folder() as scratch:
        plan = runner.run("resolve", partial(resolve, recipe, scratch))
        if plan.built_before:
            manifest, findings = plan.built_before
        elif cluster:
            with cluster_site(cluster, runner, plan.shelf) as site:
                manifest, findings = _produce(plan, runner, site)
        else:
            manifest, findings = _produce(plan, runner, LocalSite(runner, scratch))
    return runner.run("commit", partial(commit, plan, manifest, findings))


def _produce(plan: Plan, runner: Runner, site: Site) -> tuple[Manifest, Findings]:
    """Write a version's files. No reader sees them until its manifest is committed."""
    load(plan, runner)
    chunks = site.vetted(plan.members, cut(plan, site))
    scans = site.workers.map("scan", partial(scan, plan, site.stage), chunks)
    site.verify(plan.members)
    selection = runner.run("select", partial(select, plan, scans))
    if selection.published_before:
        return selection.published_before, selection.findings
    parts, jobs = site.line_up(selection.parts, plan_files(plan, selection))
    files = site.workers.map("write", partial(write, plan.shelf, selection.version, parts), jobs)
    manifest = describe(plan, selection, dict(zip(jobs, files, strict=True)))
    manifest = runner.run("report", partial(attach_report, plan.shelf, selection, manifest))
    return manifest, selection.findings
