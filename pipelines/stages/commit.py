"""Commit: create the manifest, which makes a version visible, and move `latest`."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.releases.changed_answers import too_many_changed
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.select import Selection
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.store.ages import LONGEST_BUILD
from rlprep.pipelines.store.build_records import record_build
from rlprep.pipelines.store.refs import promote
from rlprep.pipelines.store.release import Outcome, Release
from rlprep.schemas.manifest import (
    Actor,
    BuildRecord,
    DataFile,
    Findings,
    Manifest,
    RefEntry,
    Split,
    format_for,
)
from rlprep.schemas.names import LATEST

# These keys say where and when to publish, and nothing about the rows.
_NOT_STORED = {"store", "promote", "max_changed", "schedule", "timezone"}


def describe(
    plan: Plan, selection: Selection, files: Mapping[FileJob, DataFile], actor: Actor
) -> Manifest:
    def files_of(split: str, *, rejected: bool) -> tuple[DataFile, ...]:
        return tuple(
            f for job, f in files.items() if (job.split, job.is_rejected) == (split, rejected)
        )

    # A build that restores a lost report must render it as the first build did.
    committed = plan.history.manifest(selection.version)
    return Manifest(
        format=format_for(reason for each in selection.splits.values() for reason in each.reasons),
        name=plan.history.name,
        version=selection.version,
        resolved_at=plan.resolved_at,
        rlprep_version=version("rlprep"),
        made_by=committed.made_by if committed else actor,
        recipe=plan.recipe.model_dump(mode="json", exclude=_NOT_STORED, exclude_none=True),
        inputs=plan.inputs,
        scorers={
            source: ",".join(scorer for _, scorer in pairs)
            for source, pairs in groupby(sorted(selection.scorers), key=itemgetter(0))
        },
        features=selection.features,
        findings=selection.findings,
        splits={
            split: Split(
                role=role,
                read=verdicts.read,
                published=verdicts.kept.height,
                rejected=dict(verdicts.reasons.items()),
                shards=files_of(split, rejected=False),
                rejected_files=files_of(split, rejected=True),
            )
            for split, role in plan.roles.items()
            if (verdicts := selection.splits.get(split))
        },
    )


def commit(plan: Plan, manifest: Manifest, findings: Findings, actor: Actor) -> Outcome:
    history = plan.history
    is_ours = manifest.resolved_at == plan.resolved_at
    if is_ours and datetime.now(UTC) - plan.resolved_at > LONGEST_BUILD:
        raise DataError(
            f"Nothing was published: the build took over {LONGEST_BUILD.total_seconds() / 3600:g} "
            "hours, so `rlprep gc` may be clearing its files. Build again, or in parts."
        )
    is_new = is_ours and history.commit(manifest)
    if is_ours and not is_new:
        # Another build committed the same version first, so its manifest is the one that counts.
        if not (theirs := history.manifest(manifest.version)):
            raise DataError(
                f"The store refuses the manifest of {manifest.name}@{manifest.version}, "
                "yet has none."
            )
        manifest = theirs
    history.check_present(manifest)
    if not plan.built_before:
        record = BuildRecord(
            version=manifest.version,
            inputs=plan.inputs,
            findings=findings,
            resolved_at=plan.resolved_at,
        )
        record_build(history, plan.fingerprint, record)

    warnings = [*plan.warnings, *findings.warnings]
    if plan.recipe.promote:
        latest, promotion_warnings = _promote(plan, manifest, actor)
        warnings += promotion_warnings
    else:
        latest = history.readable_ref(LATEST)
    if manifest.recipe.get("shard_bytes") != plan.recipe.shard_bytes:
        warnings.append(
            "This version keeps the shards of its first build, which had another limit."
        )
    is_latest = latest is not None and latest.version == manifest.version
    release = Release(history, manifest, is_latest, plan.fingerprint, latest if is_latest else None)
    return Outcome(
        release, "published" if is_new else "unchanged", plan.inputs, tuple(warnings), findings
    )


def _promote(plan: Plan, manifest: Manifest, actor: Actor) -> tuple[RefEntry | None, list[str]]:
    history = plan.history
    unchecked: list[str] = []

    def compare_rows(before: Manifest) -> str | None:
        old, new = Release(history, before, True), Release(history, manifest, False)
        try:
            return too_many_changed(old, new, plan.recipe.max_changed)
        except DataError as error:
            # A sound version may replace a damaged one. This raises if the damage is its own.
            for file in manifest.files:
                history.read_file(manifest.version, file)
            unchecked.append(f"`max_changed` could not be checked. {error}")
            return None

    move = RefEntry(
        version=manifest.version,
        kind="build",
        fingerprint=plan.fingerprint,
        resolved_at=plan.resolved_at,
        made_by=actor,
    )
    latest, warnings = promote(history, manifest, move, compare_rows)
    return latest, unchecked + warnings
