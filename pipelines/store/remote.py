"""A store at any fsspec URL. It retries its own requests, so its callers need not."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath

from rlprep.pipelines.errors import RlprepError, ServiceError
from rlprep.pipelines.store.connection import Connection
from rlprep.pipelines.store.stored import Stored


class RemoteObjects:
    def __init__(self, url: str, kind: type[Connection] = Connection) -> None:
        self._url = url if url.endswith("://") else url.rstrip("/") + "/"
        self._is_writable = False
        connection = kind(url, f"The store {self._url}")
        self._fs, self._request = connection.system, connection.request

    def __reduce__(self) -> tuple[object, ...]:
        """Only the URL is pickled. Another machine connects with its own credentials."""
        return _reopened, (type(self), self._url)

    def url(self, key: str) -> str:
        return self._url + key

    def read(self, key: str) -> bytes | None:
        return self._request(lambda: bytes(self._fs.cat_file(self.url(key))))

    def read_range(self, key: str, start: int, stop: int) -> bytes | None:
        return self._request(lambda: bytes(self._fs.cat_file(self.url(key), start=start, end=stop)))

    def list(self, folder: str) -> dict[str, int | None]:
        return {
            name: entry["size"] if entry["type"] == "file" else None
            for entry in self._request(lambda: self._fs.ls(self.url(folder), detail=True)) or ()
            if not (name := PurePosixPath(entry["name"]).name).startswith(".")
        }

    def walk(self, folder: str) -> Sequence[Stored]:
        root = self._fs._strip_protocol(self.url(folder))
        files = []
        for path, facts in (self._request(lambda: self._fs.find(root, detail=True)) or {}).items():
            key = folder + path.removeprefix(root)
            # S3 lists the time. Other file systems are asked for it.
            if modified := facts.get("LastModified") or self.modified(key):
                files.append(Stored(key, facts["size"], modified.astimezone(UTC)))
        return files

    def modified(self, key: str) -> datetime | None:
        time: datetime | None = self._request(lambda: self._fs.modified(self.url(key)))
        return time and time.astimezone(UTC)

    def delete(self, key: str) -> None:
        self._request(lambda: self._fs.rm_file(self.url(key)))

    def check_writable(self, folder: str) -> None:
        if self._is_writable:
            return
        probe = f"{folder}/.probe-{uuid.uuid4().hex}"
        try:
            self._put(probe, b"first")
            self._is_writable = not self._put(probe, b"second")
        finally:
            # A writer need not be allowed to delete.
            with suppress(RlprepError):
                self.delete(probe)
        if not self._is_writable:
            raise ServiceError(
                f"The store {self._url} ignores conditional writes, so two builds could overwrite "
                "each other. Use one that honours If-None-Match, such as MinIO or SeaweedFS."
            )

    def put_if_absent(self, key: str, data: bytes) -> bool:
        self.check_writable(key.rpartition("/")[0])
        return self._put(key, data)

    def _put(self, key: str, data: bytes) -> bool:
        def put() -> bool:
            self._create(key, data)
            return True

        return bool(self._request(put, expected=(FileExistsError,)))

    def _create(self, key: str, data: bytes) -> None:
        self._fs.makedirs(self.url(key).rpartition("/")[0], exist_ok=True)
        self._fs.pipe_file(self.url(key), data, mode="create")


@cache
def _reopened(kind: type[RemoteObjects], url: str) -> RemoteObjects:
    return kind(url)
