"""Commit: create the manifest, which makes a version visible, and move `latest`."""

from collections.abc import Mapping
from importlib.metadata import version

from pipelines.errors import DataError
from pipelines.outcome import Outcome, Status
from pipelines.stages.resolve import Plan
from pipelines.stages.select import Selection
from pipelines.stages.write import FileJob
from pipelines.store.release import Release
from schemas.manifest import BuildRecord, DataFile, Manifest, RefEntry, Split
from schemas.names import LATEST


def describe(plan: Plan, selection: Selection, files: Mapping[FileJob, DataFile]) -> Manifest:
    def files_of(split: str, *, rejected: bool) -> tuple[DataFile, ...]:
        return tuple(
            f for job, f in files.items() if (job.split, job.is_rejected) == (split, rejected)
        )

    return Manifest(
        name=plan.shelf.name,
        version=selection.version,
        resolved_at=plan.resolved_at,
        rlprep_version=version("rlprep"),
        recipe=plan.recipe.model_dump(mode="json", exclude={"store", "promote"}),
        inputs=(plan.input,),
        scorers={plan.source.name: plan.source.scorer},
        splits={
            split: Split(
                role=role,
                read=verdicts.read,
                published=verdicts.kept.height,
                rejected=verdicts.reasons,
                shards=files_of(split, rejected=False),
                rejected_files=files_of(split, rejected=True),
            )
            for split, role in plan.source.splits.items()
            if (verdicts := selection.splits.get(split))
        },
    )


def commit(plan: Plan, manifest: Manifest) -> Outcome:
    shelf = plan.shelf
    is_ours = manifest.resolved_at == plan.resolved_at
    is_new = is_ours and shelf.commit(manifest)
    if is_ours and not is_new:
        manifest = _winner(plan, manifest)
    shelf.check_present(manifest)
    if not plan.built_before:
        record = BuildRecord(version=manifest.version, inputs=(plan.input,))
        shelf.record_build(plan.fingerprint, record)

    before = shelf.ref(LATEST)
    latest = _promote(plan, manifest) if plan.recipe.promote else before
    is_latest = latest is not None and latest.version == manifest.version
    warnings = plan.warnings
    if latest and plan.recipe.promote and not is_latest:
        warnings += (f"`latest` stays at {latest.version}, whose build started later.",)
    if before and is_latest and before.version != manifest.version:
        warnings += _lost_splits(shelf.manifest(before.version), manifest)
    if manifest.recipe.get("shard_bytes") != plan.recipe.shard_bytes:
        warnings += ("This version keeps the shards of its first build, with another size limit.",)
    status: Status = "published" if is_new else "unchanged"
    return Outcome(Release(shelf, manifest, is_latest), status, (plan.input,), warnings)


def _lost_splits(before: Manifest | None, now: Manifest) -> tuple[str, ...]:
    if before is None or not (lost := before.splits.keys() - now.splits.keys()):
        return ()
    return (
        f"`latest` no longer has {', '.join(sorted(lost))}, which {before.version} has. To build "
        "a part beside the whole, use --name or --no-promote.",
    )


def _winner(plan: Plan, lost: Manifest) -> Manifest:
    if manifest := plan.shelf.manifest(lost.version):
        return manifest
    raise DataError(f"The store refuses the manifest of {lost.name}@{lost.version}, yet has none.")


def _promote(plan: Plan, manifest: Manifest) -> RefEntry | None:
    ours = RefEntry(
        version=manifest.version,
        kind="build",
        fingerprint=plan.fingerprint,
        resolved_at=plan.resolved_at,
    )

    def should_move(present: RefEntry | None) -> bool:
        if present is None:
            return True
        # Other inputs that gave the same version are noted too, so that an older build sees them.
        is_news = (present.version, present.fingerprint) != (ours.version, ours.fingerprint)
        return is_news and present.resolved_at <= ours.resolved_at

    return plan.shelf.move_ref(LATEST, ours, should_move)
