"""One build's temporary files in the store, through which its workers hand rows to each other."""

import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rlprep.pipelines.errors import RlprepError, ServiceError
from rlprep.pipelines.store.history import SCRATCH, ReleaseHistory
from rlprep.pipelines.store.objects import Objects

_DELETES_AT_ONCE = 16


@dataclass(frozen=True)
class StoreScratch:
    objects: Objects
    prefix: str

    def put(self, data: bytes) -> str:
        """The key is new each time, so a retried task can't collide with its first attempt."""
        key = self.prefix + uuid.uuid4().hex
        self.objects.put_if_absent(key, data)
        return key

    def read(self, key: str, start: int, stop: int) -> bytes:
        data = self.objects.read_range(key, start, stop)
        if data is None or len(data) != stop - start:
            raise ServiceError(
                f"{self.objects.url(key)} is gone or cut short. Every node must see the same "
                "store, and nothing may clear a running build's scratch files."
            )
        return data


@contextmanager
def store_scratch(history: ReleaseHistory) -> Iterator[StoreScratch]:
    """The files are deleted at the end. `rlprep gc` clears those that a killed build leaves."""
    folder = f"{history.name}/{SCRATCH}"
    scratch = StoreScratch(history.objects, f"{folder}/{uuid.uuid4().hex}-")
    try:
        yield scratch
    finally:
        with suppress(RlprepError), ThreadPoolExecutor(_DELETES_AT_ONCE) as pool:
            keys = (f"{folder}/{name}" for name in history.objects.list(folder))
            ours = (key for key in keys if key.startswith(scratch.prefix))
            list(pool.map(history.objects.delete, ours))
