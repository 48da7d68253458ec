"""What a release needs of any storage. The one way to write is put-if-absent."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.stored import Stored
from rlprep.schemas.values import location

DEFAULT_STORE = "rlprep-store"


class Objects(Protocol):
    def url(self, key: str) -> str:
        """The path or URL by which other programs open this key."""

    def read(self, key: str) -> bytes | None: ...

    def read_range(self, key: str, start: int, stop: int) -> bytes | None: ...

    def list(self, folder: str) -> dict[str, int | None]:
        """The names directly in a folder, with each file's bytes, and None for a folder."""

    def walk(self, folder: str) -> Sequence[Stored]:
        """Every file under a folder, hidden ones too."""

    def modified(self, key: str) -> datetime | None:
        """When a file was written, by the store's clock. None if it isn't there."""

    def delete(self, key: str) -> None:
        """Delete a file. This is only ever done to one that no manifest names."""

    def check_writable(self, folder: str) -> None:
        """Raise unless put-if-absent works there."""

    def put_if_absent(self, key: str, data: bytes) -> bool:
        """Create the key, whole or not at all. False if it exists, even from an earlier attempt."""


def create(objects: Objects, key: str, data: bytes) -> bool:
    """Whether the key now holds this data.

    After a lost response, a retry collides with its own first attempt. That is not a lost race.
    """
    return objects.put_if_absent(key, data) or objects.read(key) == data


def folders(objects: Objects, folder: str) -> list[str]:
    return sorted(name for name, size in objects.list(folder).items() if size is None)


def store_location(given: str | None) -> str:
    """The store's URL or absolute path: as given, from the environment, or the default."""
    try:
        store = location(given or os.environ.get("RLPREP_STORE") or DEFAULT_STORE)
    except ValueError as error:
        raise UsageError(f"The store can't be used: {error}.") from None
    if "://" in (store := re.sub(r"^(file|local):(//|(?=/))", "", store)):
        return store
    if typo := re.match(r"(s3a?|gs|gcs|az|abfs):", store, re.IGNORECASE):
        raise UsageError(f"The store {store!r} is no URL. Did you mean {typo[1].lower()}://...?")
    return str(Path(store).expanduser().absolute())


def open_objects(given: str | None) -> Objects:
    store = store_location(given)
    if "://" not in store:
        return LocalObjects(Path(store))
    # Each of these is slow to import, and a local store needs neither.
    if store.startswith(("s3://", "s3a://")):
        from rlprep.pipelines.store.s3 import S3Objects

        return S3Objects(store)
    from rlprep.pipelines.store.remote import RemoteObjects

    return RemoteObjects(store)
