"""Checking that a version is, byte for byte, what was committed."""

import io
from collections.abc import Iterable, Iterator

import pyarrow.parquet as pq
from pydantic import BaseModel

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.store.build_records import all_records
from rlprep.pipelines.store.damage import DamageError, damage, load
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import BuildRecord, DataFile, RefEntry


class Verification(BaseModel):
    versions: list[str] = []
    files: int = 0
    bytes: int = 0
    faults: list[str] = []
    notes: list[str] = []
    """The damage that has been set aside."""


def verify(
    wanted: Iterable[tuple[ReleaseHistory, str | None]],
    runner: Runner,
    audit: type[BaseModel] | None = None,
    *,
    set_aside: bool = False,
) -> Verification:
    """Download and check every file of these versions.

    None stands for all that a name holds, including saved audits if their model is given. A version
    that is asked for by itself never passes with a damaged file, even one that was set aside.
    """
    result, wanted = Verification(), list(wanted)
    jobs: list[tuple[ReleaseHistory, str, DataFile]] = []
    found: list[tuple[ReleaseHistory, DataError]] = []
    for history, version in wanted:
        named: set[str] = set()
        if version is None:
            found += [(history, error) for error in _record_faults(history, named)]
        for each in [version] if version else sorted({*history.version_folders(), *named}):
            try:
                if manifest := history.manifest(each):
                    result.versions.append(f"{history.name}@{each}")
                    jobs += [(history, each, file) for file in manifest.all_files]
                elif each in named:  # A job may be pinned to any version that was ever named.
                    raise _lost(history, each)
            except DataError as error:
                found.append((history, error))
            if audit and version is None:
                found += [(history, error) for error in _audit_faults(history, each, audit)]
    checked = runner.map("verify", lambda job: _fault(*job), jobs)
    found += [(job[0], error) for job, error in zip(jobs, checked, strict=True) if error]
    whole_names = {history.name for history, version in wanted if version is None}
    for history, fault in found:
        if isinstance(fault, DamageError) and fault.key:
            if set_aside:
                history.set_aside(fault.key)
            if history.name in whole_names and fault.key in history.aside():
                note = damage(history.objects, fault.key, fault.fault, is_aside=True)
                result.notes.append(str(note))
                continue
        result.faults.append(str(fault))
    result.files, result.bytes = len(jobs), sum(file.bytes for *_, file in jobs)
    return result


def records(history: ReleaseHistory) -> Iterator[RefEntry | BuildRecord | DataError]:
    """Everything that names a version, or why it can't be read. Each such version was committed."""
    yield from ref_records(history)
    yield from all_records(history)


def ref_records(history: ReleaseHistory) -> Iterator[RefEntry | DataError]:
    for ref in history.refs():
        entries = history.log(ref).newest_first()
        try:
            history.ref(ref)
        except DataError as error:  # The newest entry has another remedy than the older ones.
            yield error
            next(entries, None)
        yield from entries


def _record_faults(history: ReleaseHistory, named: set[str]) -> Iterator[DataError]:
    for record in records(history):
        if isinstance(record, DataError):
            yield record
        else:
            named.add(record.version)


def _lost(history: ReleaseHistory, version: str) -> DamageError:
    for ref in history.refs():
        if (entry := history.readable_ref(ref)) and entry.version == version:
            return history.dangling(ref, version)
    return history.lost(version)


def _audit_faults(
    history: ReleaseHistory, version: str, model: type[BaseModel]
) -> Iterator[DataError]:
    for key in history.audit_keys(version):
        try:
            load(history.objects, model, key)
        except DataError as error:
            yield error


def _fault(history: ReleaseHistory, version: str, file: DataFile) -> DataError | None:
    try:
        data = history.read_file(version, file)
    except DataError as error:
        return error
    # A name holds the start of its checksum, so a file and the manifest can't be edited to match.
    is_named_right = f"-{file.sha256[:16]}." in file.name and len(data) == file.bytes
    is_parquet = file.name.endswith(".parquet")
    if not is_named_right or (
        is_parquet and pq.read_metadata(io.BytesIO(data)).num_rows != file.rows
    ):
        key = history.manifest_key(version)
        fault = f"{history.objects.url(key)} was changed: it doesn't describe {file.name}."
        return damage(history.objects, key, fault)
    return None
