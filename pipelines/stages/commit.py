"""Commit: create the manifest, which makes a version visible, and move `latest`."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from pipelines.errors import DataError
from pipelines.stages.resolve import Plan
from pipelines.stages.select import Selection
from pipelines.stages.write import FileJob
from pipelines.store.release import Release
from schemas.manifest import BuildRecord, DataFile, Manifest, RefEntry, Split
from schemas.names import LATEST


@dataclass(frozen=True)
class Outcome:
    release: Release
    status: Literal["published", "unchanged"]
    warnings: tuple[str, ...]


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

    latest = _promote(plan, manifest) if plan.recipe.promote else shelf.ref(LATEST)
    is_latest = latest is not None and latest.version == manifest.version
    warnings = plan.warnings
    if latest and plan.recipe.promote and not is_latest:
        warnings += (f"`latest` stays at {latest.version}, whose build started later.",)
    return Outcome(
        Release(shelf, manifest, is_latest), "published" if is_new else "unchanged", warnings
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
        return present is None or (
            present.version != ours.version and present.resolved_at <= ours.resolved_at
        )

    return plan.shelf.move_ref(LATEST, ours, should_move)
