"""Checking that a version is, byte for byte, what was committed."""

import io
from collections.abc import Iterable

import pyarrow.parquet as pq
from pydantic import BaseModel

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.store.history import MANIFEST, ReleaseHistory
from rlprep.schemas.manifest import DataFile


class Verification(BaseModel):
    versions: list[str] = []
    files: int = 0
    bytes: int = 0
    faults: list[str] = []


def verify(wanted: Iterable[tuple[ReleaseHistory, str | None]], runner: Runner) -> Verification:
    """Download and check every file of these versions. None stands for all of a name's."""
    result = Verification()
    jobs: list[tuple[ReleaseHistory, str, DataFile]] = []
    for history, version in wanted:
        for each in [version] if version else history.version_folders():
            try:
                if manifest := history.manifest(each):
                    result.versions.append(f"{history.name}@{each}")
                    jobs += [(history, each, file) for file in manifest.all_files]
            except DataError as error:
                result.faults.append(str(error))
        if version is None:
            result.faults += _lost_versions(history)
    result.faults += filter(None, runner.map("verify", lambda job: _fault(*job), jobs))
    result.files, result.bytes = len(jobs), sum(file.bytes for *_, file in jobs)
    return result


def _fault(history: ReleaseHistory, version: str, file: DataFile) -> str | None:
    try:
        data = history.read_file(version, file)
    except DataError as error:
        return str(error)
    # A name holds the start of its checksum, so a file and the manifest can't be edited to match.
    is_named_right = f"-{file.sha256[:16]}." in file.name
    is_parquet = file.name.endswith(".parquet")
    if not is_named_right or (
        is_parquet and pq.read_metadata(io.BytesIO(data)).num_rows != file.rows
    ):
        return f"{history.url(version, MANIFEST)} was changed: it doesn't describe {file.name}."
    return None


def _lost_versions(history: ReleaseHistory) -> list[str]:
    """A job may be pinned to any version that a ref ever named."""
    try:
        lost = [
            version for version in sorted(history.ever_named()) if not history.manifest(version)
        ]
    except DataError as error:
        return [str(error)]
    return [str(history.lost(version)) for version in lost]
