"""Clearing what killed and beaten builds left. `pipelines.store.ages` says why it is safe."""

import re
from collections import defaultdict
from datetime import UTC, datetime

from pydantic import BaseModel

from pipelines.errors import DataError
from pipelines.store.ages import COLLECTABLE
from pipelines.store.shelf import MANIFEST, Shelf
from pipelines.store.stored import Stored
from schemas.names import VERSION

_DATA_FILE = re.compile(rf"versions/({VERSION})/([^/]+)")
_TEMPORARY = re.compile(r"(?:.*/)?\.(?:draft|probe)-[0-9a-f]{32}")


class Collection(BaseModel):
    deleted: bool
    files: list[str] = []
    bytes: int = 0
    too_young: int = 0
    """Files that no manifest names yet, but a running build may."""
    warnings: list[str] = []


def collect(shelves: list[Shelf], *, delete: bool) -> Collection:
    result = Collection(deleted=delete)
    # Taken before any manifest is read, so every build that could name such a file had ended.
    cutoff = datetime.now(UTC) - COLLECTABLE
    for shelf in shelves:
        for file in _unnamed(shelf, result.warnings):
            if file.modified >= cutoff:
                result.too_young += 1
                continue
            if delete:
                shelf.objects.delete(file.key)
            result.files.append(shelf.objects.url(file.key))
            result.bytes += file.bytes
    return result


def _unnamed(shelf: Shelf, warnings: list[str]) -> list[Stored]:
    unnamed: list[Stored] = []
    by_version: dict[str, dict[str, Stored]] = defaultdict(dict)
    for file in shelf.objects.walk(shelf.name):
        path = file.key.removeprefix(f"{shelf.name}/")
        if _TEMPORARY.fullmatch(path):
            unnamed.append(file)
        elif place := _DATA_FILE.fullmatch(path):
            by_version[place[1]][place[2]] = file
    for version, files in by_version.items():
        try:
            manifest = shelf.manifest(version)
            if manifest is None and _was_committed(shelf, version):
                raise DataError(f"{shelf.url(version, MANIFEST)} is gone, but a ref has named it.")
        except DataError as error:
            warnings.append(f"{error} Its folder was left alone.")
            continue
        named = {MANIFEST, *(file.name for file in manifest.all_files)} if manifest else {MANIFEST}
        unnamed += [file for name, file in files.items() if name not in named]
    return sorted(unnamed, key=lambda file: file.key)


def _was_committed(shelf: Shelf, version: str) -> bool:
    return any(entry.version == version for ref in shelf.refs() for entry in shelf.history(ref))
