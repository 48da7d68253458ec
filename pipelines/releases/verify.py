"""Checking that a version is, byte for byte, what was committed."""

import io
from collections.abc import Iterable
from functools import partial

import pyarrow.parquet as pq
from pydantic import BaseModel

from pipelines.errors import DataError
from pipelines.runner import Runner, with_retries
from pipelines.store.history import MANIFEST, Shelf
from schemas.manifest import DataFile


class Verification(BaseModel):
    versions: list[str] = []
    files: int = 0
    bytes: int = 0
    faults: list[str] = []


def verify(wanted: Iterable[tuple[Shelf, str | None]], runner: Runner) -> Verification:
    """Download and check every file of these versions. None stands for all of a name's."""
    result = Verification()
    jobs: list[tuple[Shelf, str, DataFile]] = []
    for shelf, version in wanted:
        for each in [version] if version else with_retries(shelf.version_folders):
            try:
                if manifest := with_retries(partial(shelf.manifest, each)):
                    result.versions.append(f"{shelf.name}@{each}")
                    jobs += [(shelf, each, file) for file in manifest.all_files]
            except DataError as error:
                result.faults.append(str(error))
        if version is None:
            result.faults += with_retries(partial(_lost_versions, shelf))
    result.faults += filter(None, runner.map("verify", lambda job: _fault(*job), jobs))
    result.files, result.bytes = len(jobs), sum(file.bytes for *_, file in jobs)
    return result


def _fault(shelf: Shelf, version: str, file: DataFile) -> str | None:
    try:
        data = shelf.read_file(version, file)
    except DataError as error:
        return str(error)
    # A name holds the start of its checksum, so a file and the manifest can't be edited to match.
    is_named_right = f"-{file.sha256[:16]}." in file.name
    is_parquet = file.name.endswith(".parquet")
    if not is_named_right or (
        is_parquet and pq.read_metadata(io.BytesIO(data)).num_rows != file.rows
    ):
        return f"{shelf.url(version, MANIFEST)} was changed: it doesn't describe {file.name}."
    return None


def _lost_versions(shelf: Shelf) -> list[str]:
    """A job may be pinned to any version that a ref ever named."""
    try:
        lost = [version for version in sorted(shelf.ever_named()) if not shelf.manifest(version)]
    except DataError as error:
        return [str(error)]
    return [str(shelf.lost(version)) for version in lost]
