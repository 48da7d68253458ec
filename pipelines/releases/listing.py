"""Lists the versions that a store holds under one name, and the moves of its refs."""

from datetime import datetime

from pydantic import BaseModel

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import Actor, RefEntry
from rlprep.schemas.names import LATEST


class Version(BaseModel):
    version: str
    resolved_at: datetime | None = None
    made_by: Actor | None = None
    rows: dict[str, int] = {}
    refs: list[str]
    rolled_back: bool
    error: str | None = None
    """Why its manifest can't be read."""


class Name(BaseModel):
    name: str
    latest: str | None
    versions: list[Version]
    """The newest version comes first."""
    errors: list[str] = []
    """Why refs lead nowhere."""


class Move(RefEntry):
    ref: str


def list_moves(history: ReleaseHistory) -> list[Move]:
    """Every readable move of every ref, with `latest` first and each ref's newest move first."""
    refs = sorted(history.refs(), key=lambda ref: ref != LATEST)
    return [Move(ref=ref, **dict(entry)) for ref in refs for entry in history.ref_entries(ref)]


def list_name(history: ReleaseHistory) -> Name:
    refs, errors = {}, []
    for ref in history.refs():
        try:
            if entry := history.ref(ref):
                refs[ref] = entry
        except DataError as error:
            errors.append(str(error))
    latest = refs.get(LATEST)
    versions = []
    for version in history.version_folders():
        listed = Version(
            version=version,
            refs=[ref for ref, entry in refs.items() if entry.version == version],
            rolled_back=latest is not None and version in latest.rolled_back,
        )
        try:
            if (manifest := history.manifest(version)) is None:
                continue
            listed.resolved_at, listed.made_by = manifest.resolved_at, manifest.made_by
            listed.rows = {name: split.published for name, split in manifest.splits.items()}
        except DataError as error:
            listed.error = str(error)
        versions.append(listed)
    versions.sort(key=lambda v: -v.resolved_at.timestamp() if v.resolved_at else 0)
    listable = {each.version for each in versions}
    errors += [
        str(history.dangling(ref, entry.version))
        for ref, entry in refs.items()
        if entry.version not in listable
    ]
    return Name(
        name=history.name,
        latest=latest.version if latest else None,
        versions=versions,
        errors=errors,
    )
