"""A build turns a recipe into a release, in stages. Each has a module in `stages/`.

1. Resolve pins the inputs, and finds out whether the store already holds their result.
2. Scan reads the rows in parallel, transforms and validates them, and saves them to scratch files.
3. Select runs the curation steps on a few compact keys for each row, and computes the version.
4. Write puts the kept rows into shards, and the rejected rows beside them.
5. Commit creates the manifest, which makes the version visible, and moves `latest`.

The runner decides how a stage is run: in threads, or as Prefect tasks.
"""

from functools import partial

from rlprep.pipelines.cluster.workers import cluster_site
from rlprep.pipelines.report.attach import attach_report
from rlprep.pipelines.runner import Cluster, Runner
from rlprep.pipelines.stages.commit import commit, describe
from rlprep.pipelines.stages.fetch import fetch_chunks, load_steps
from rlprep.pipelines.stages.narrow_edits import narrow_edits
from rlprep.pipelines.stages.repeats import SeenRows
from rlprep.pipelines.stages.resolve import Plan, resolve
from rlprep.pipelines.stages.scan import scan
from rlprep.pipelines.stages.select import select
from rlprep.pipelines.stages.site import LocalSite, Site
from rlprep.pipelines.stages.write import plan_files, write
from rlprep.pipelines.staging import scratch_folder
from rlprep.pipelines.store.actor import this_actor
from rlprep.pipelines.store.release import Outcome
from rlprep.schemas.manifest import Actor, Findings, FlowRun, Manifest
from rlprep.schemas.recipe import Recipe


def build(
    recipe: Recipe, runner: Runner, cluster: Cluster | None = None, flow_run: FlowRun | None = None
) -> Outcome:
    """Publish what the recipe asks for, unless the store already holds it."""
    actor = this_actor(flow_run)
    with scratch_folder() as scratch:
        plan = runner.run("resolve", partial(resolve, recipe, scratch))
        if plan.built_before:
            manifest, findings = plan.built_before
        elif cluster:
            with cluster_site(cluster, runner, plan.history) as site:
                manifest, findings = _write_version(plan, runner, site, actor)
        else:
            manifest, findings = _write_version(plan, runner, LocalSite(runner, scratch), actor)
    return runner.run("commit", partial(commit, plan, manifest, findings, actor))


def _write_version(
    plan: Plan, runner: Runner, site: Site, actor: Actor
) -> tuple[Manifest, Findings]:
    """Write a version's files. No reader sees them until its manifest is committed."""
    load_steps(plan, runner)
    chunks = site.check_workers(plan.members, fetch_chunks(plan, site))
    scans = site.workers.map("scan", partial(scan, plan, site.spill, SeenRows()), chunks)
    if narrowed := narrow_edits(plan, scans):
        chunks = fetch_chunks(plan, site)
        scans = site.workers.map("scan", partial(scan, narrowed, site.spill, SeenRows()), chunks)
    site.verify(plan.members)
    selection = runner.run("select", partial(select, plan, scans))
    if selection.published_before:
        return selection.published_before, selection.findings
    parts, jobs = site.reorder_parts(selection.parts, plan_files(plan, selection))
    files = site.workers.map("write", partial(write, plan.history, selection.version, parts), jobs)
    manifest = describe(plan, selection, dict(zip(jobs, files, strict=True)), actor)
    manifest = runner.run("report", partial(attach_report, plan.history, selection, manifest))
    return manifest, selection.findings
