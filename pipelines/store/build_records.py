"""The records of builds: which version a fingerprint gave, and what the build measured.

Options that change no row, such as a tokenizer without a limit, give the same version. Its manifest
never changes, so only the build's record has what they found.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.damage import DamageError, damage
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import BuildRecord, Findings, Manifest
from rlprep.schemas.names import LATEST


def built(history: ReleaseHistory, fingerprint: str) -> tuple[Manifest, Findings] | None:
    """The manifest and findings of an earlier build with this fingerprint, if there was one."""
    record = _find(history, fingerprint, history.version_folders())[1]
    manifest = history.whole(record.version) if record else None
    return (manifest, record.findings) if record and manifest else None


def record_build(history: ReleaseHistory, fingerprint: str, record: BuildRecord) -> None:
    """Write the record, unless there is a sound one. The damaged ones before it are set aside."""
    key, _, faults = _find(history, fingerprint, history.version_folders())
    history.objects.put_if_absent(key, record.to_bytes())
    for fault in faults:
        history.set_aside(str(fault.key))


def all_records(history: ReleaseHistory) -> Iterator[BuildRecord | DataError]:
    # A record is written after its version, so they are listed in the other order.
    fingerprints, versions = _fingerprints(history), history.version_folders()
    for fingerprint in fingerprints:
        try:
            _, record, faults = _find(history, fingerprint, versions)
        except DataError as error:
            yield error
        else:
            yield from faults
            if record:
                yield record


def _fingerprints(history: ReleaseHistory) -> list[str]:
    names = history.objects.list(f"{history.name}/builds")
    return sorted(name[:-5] for name in names if re.fullmatch(r"[0-9a-f]{32}\.json", name))


def _find(
    history: ReleaseHistory, fingerprint: str, versions: list[str]
) -> tuple[str, BuildRecord | None, list[DamageError]]:
    """A fingerprint's first key that is sound or free, its record, and the damage before it."""
    objects, faults = history.objects, []
    for attempt in count():
        key = history.build_key(stem := fingerprint + f"-r{attempt}" * bool(attempt))
        try:
            record = history.build_record(stem)
        except DamageError as error:
            faults.append(error)
            continue
        # Another build may have added the version since `versions` was listed.
        if not record or record.version in versions or record.version in history.version_folders():
            break
        fault = f"{objects.url(key)} is damaged: the store has no version {record.version}."
        faults.append(damage(objects, key, fault))
    return key, record, faults


def newest_findings(
    history: ReleaseHistory, manifest: Manifest, fingerprint: str | None
) -> Findings:
    """The findings of this build, or else of the newest build, or else of the manifest."""
    record = _record(history, manifest, fingerprint, [manifest.version]) if fingerprint else None
    record = record or _newest(history, manifest)
    if record and _measured_more(record.findings, manifest.findings):
        return record.findings
    return manifest.findings


def _measured_more(found: Findings, first: Findings) -> bool:
    """Every build estimates its unfit rows and may repeat a warning, so neither of those counts."""
    curation = found.curation.model_copy(update={"unfit_estimate": None})
    warnings = tuple(warning for warning in found.warnings if warning not in first.warnings)
    return found.model_copy(update={"curation": curation, "warnings": warnings}) != Findings()


def _newest(history: ReleaseHistory, manifest: Manifest) -> BuildRecord | None:
    # A repeated build writes no second record, but the entry of `latest` has its time.
    latest = history.readable_ref(LATEST)
    dated, versions = [], history.version_folders()
    for fingerprint in _fingerprints(history):
        if record := _record(history, manifest, fingerprint, versions):
            time = record.resolved_at or manifest.resolved_at
            if latest and latest.fingerprint == fingerprint:
                time = max(time, latest.resolved_at)
            dated.append((time, record))
    return max(dated, key=lambda each: each[0])[1] if dated else None


def _record(
    history: ReleaseHistory, manifest: Manifest, fingerprint: str, versions: list[str]
) -> BuildRecord | None:
    # Another version's record of a newer format must not make a sound release unusable.
    with suppress(DataError):
        record = _find(history, fingerprint, versions)[1]
        if record and record.version == manifest.version:
            return record
    return None
