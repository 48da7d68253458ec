"""Clearing the files of builds that were killed or lost a race. `store/ages.py` makes it safe."""

import re
from collections import defaultdict
from datetime import UTC, datetime

from pydantic import BaseModel

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.releases.verify import records
from rlprep.pipelines.store.ages import COLLECTABLE
from rlprep.pipelines.store.damage import DamageError
from rlprep.pipelines.store.history import MANIFEST, MANIFESTS, SCRATCH, ReleaseHistory
from rlprep.pipelines.store.objects import Objects
from rlprep.pipelines.store.stored import Stored
from rlprep.schemas.names import VERSION

_DATA_FILE = re.compile(rf"versions/({VERSION})/([^/]+)")
_TEMPORARY = re.compile(r"(?:.*/)?\.(?:draft|probe)-[0-9a-f]{32}")
_SCRATCH_FILE = re.compile(rf"{SCRATCH}/[0-9a-f]{{32}}-[0-9a-f]{{32}}")


class Collection(BaseModel):
    deleted: bool
    files: list[str] = []
    bytes: int = 0
    too_young: int = 0
    """Files that no manifest names yet, but a running build may."""
    warnings: list[str] = []


def collect(histories: list[ReleaseHistory], *, delete: bool) -> Collection:
    result = Collection(deleted=delete)
    # This is taken before any manifest is read. Every build that could name an older file is over.
    cutoff = datetime.now(UTC) - COLLECTABLE
    for history in histories:
        unnamed, warnings = _unnamed(history)
        result.warnings += warnings
        for file in unnamed:
            if file.modified >= cutoff or (
                delete and not _clear(history.objects, file.key, cutoff)
            ):
                result.too_young += 1
                continue
            result.files.append(history.objects.url(file.key))
            result.bytes += file.bytes
    return result


def _clear(objects: Objects, key: str, cutoff: datetime) -> bool:
    # Since the listing, another gc may have cleared this name, and a build taken it again.
    if (modified := objects.modified(key)) is None:
        return True
    if modified < cutoff:
        objects.delete(key)
    return modified < cutoff


def _unnamed(history: ReleaseHistory) -> tuple[list[Stored], list[str]]:
    """The files that no manifest names, and why any folder was left alone."""
    # Records are read before manifests, or a version committed meanwhile would look lost.
    found = list(records(history))
    committed = {each.version for each in found if not isinstance(each, DataError)}
    unreadable = [each for each in found if isinstance(each, DataError)]
    if newer := [error for error in unreadable if not isinstance(error, DamageError)]:
        return [], [f"{newer[0]} All of {history.name} was left alone."]
    unnamed: list[Stored] = []
    by_version: dict[str, dict[str, Stored]] = defaultdict(dict)
    for file in history.objects.walk(history.name):
        path = file.key.removeprefix(f"{history.name}/")
        if place := _DATA_FILE.fullmatch(path):
            by_version[place[1]][place[2]] = file
        elif _TEMPORARY.fullmatch(path) or _SCRATCH_FILE.fullmatch(path):
            unnamed.append(file)
    warnings = []
    for version, files in sorted(by_version.items()):
        if any(name != MANIFEST and MANIFESTS.fullmatch(name) for name in files):
            continue  # It was restored, and a job may be reading what its first manifest named.
        try:
            manifest = history.manifest(version)
            if manifest is None and (version in committed or MANIFEST in files):
                raise history.lost(version)
            if manifest is None and unreadable:
                raise DataError(f"{version} has no manifest, but a damaged record may name it.")
        except DataError as error:
            warnings.append(f"{error} Its folder was left alone.")
            continue
        named = {MANIFEST, *(file.name for file in manifest.all_files)} if manifest else {MANIFEST}
        if manifest and not named <= files.keys():
            continue  # A name in the manifest may be what is damaged.
        unnamed += [file for name, file in files.items() if name not in named]
    return sorted(unnamed, key=lambda file: file.key), warnings
