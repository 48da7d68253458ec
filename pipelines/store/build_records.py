"""What the newest build of a version measured.

Options that change no row, such as a tokenizer without a limit, give the same version. Its manifest
never changes, so only the build's record has what they found.
"""

from contextlib import suppress

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import BuildRecord, Findings, Manifest
from rlprep.schemas.names import LATEST


def newest_findings(
    history: ReleaseHistory, manifest: Manifest, fingerprint: str | None
) -> Findings:
    """The findings of this build, or else of the newest build, or else of the manifest."""
    record = _record(history, manifest, fingerprint) if fingerprint else None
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
    latest = history.ref(LATEST)
    dated = []
    for fingerprint in history.fingerprints():
        if record := _record(history, manifest, fingerprint):
            time = record.resolved_at or manifest.resolved_at
            if latest and latest.fingerprint == fingerprint:
                time = max(time, latest.resolved_at)
            dated.append((time, record))
    return max(dated, key=lambda each: each[0])[1] if dated else None


def _record(history: ReleaseHistory, manifest: Manifest, fingerprint: str) -> BuildRecord | None:
    # A damaged record, perhaps of another version, must not make a sound release unusable.
    with suppress(DataError):
        record = history.build_record(fingerprint)
        if record and record.version == manifest.version:
            return record
    return None
