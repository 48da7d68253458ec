"""Commit: create the manifest, which makes a version visible, and move `latest`."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.select import Selection
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.store.ages import LONGEST_BUILD
from rlprep.pipelines.store.refs import promote
from rlprep.pipelines.store.release import Outcome, Release
from rlprep.schemas.manifest import BuildRecord, DataFile, Findings, Manifest, Split
from rlprep.schemas.names import LATEST


def describe(plan: Plan, selection: Selection, files: Mapping[FileJob, DataFile]) -> Manifest:
    def files_of(split: str, *, rejected: bool) -> tuple[DataFile, ...]:
        return tuple(
            f for job, f in files.items() if (job.split, job.is_rejected) == (split, rejected)
        )

    return Manifest(
        name=plan.history.name,
        version=selection.version,
        resolved_at=plan.resolved_at,
        rlprep_version=version("rlprep"),
        recipe=plan.recipe.model_dump(
            mode="json", exclude={"store", "promote", "schedule", "timezone"}, exclude_none=True
        ),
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
                rejected=verdicts.reasons,
                shards=files_of(split, rejected=False),
                rejected_files=files_of(split, rejected=True),
            )
            for split, role in plan.roles.items()
            if (verdicts := selection.splits.get(split))
        },
    )


def commit(plan: Plan, manifest: Manifest, findings: Findings) -> Outcome:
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
        history.record_build(plan.fingerprint, record)

    warnings = [*plan.warnings, *findings.warnings]
    if plan.recipe.promote:
        latest, promotion_warnings = promote(history, manifest, plan.fingerprint, plan.resolved_at)
        warnings += promotion_warnings
    else:
        latest = history.ref(LATEST)
    if manifest.recipe.get("shard_bytes") != plan.recipe.shard_bytes:
        warnings.append(
            "This version keeps the shards of its first build, which had another limit."
        )
    is_latest = latest is not None and latest.version == manifest.version
    release = Release(history, manifest, is_latest, plan.fingerprint)
    return Outcome(
        release, "published" if is_new else "unchanged", plan.inputs, tuple(warnings), findings
    )
