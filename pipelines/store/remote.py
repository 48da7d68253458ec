"""A store at any fsspec URL. It retries its own requests, so its callers need not."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import fsspec

from rlprep.pipelines.errors import (
    NoAnswerError,
    RlprepError,
    ServiceError,
    TransientError,
    UsageError,
    first_line,
)
from rlprep.pipelines.runner import Result, with_retries
from rlprep.pipelines.store.stored import Stored


class RemoteObjects:
    def __init__(self, url: str, **options: object) -> None:
        self._url = url if url.endswith("://") else url.rstrip("/") + "/"
        self._is_writable = False
        try:
            # Another writer may add a file at any time, so no listing is cached.
            self._fs: Any = fsspec.url_to_fs(url, use_listings_cache=False, **options)[0]
        except (ImportError, ValueError) as error:
            raise UsageError(f"The store {url} can't be opened: {first_line(error)}.") from error
        except OSError as error:
            raise self._explanation(error) from error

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

    def _request(
        self,
        send: Callable[[], Result],
        expected: tuple[type[Exception], ...] = (FileNotFoundError,),
    ) -> Result | None:
        """Send one request, with retries. An expected error gives None; others are explained."""

        def explained() -> Result | None:
            try:
                return send()
            except expected:
                return None
            except Exception as error:  # Each file system has its own exceptions.
                raise self._explanation(error) from error

        return with_retries(explained)

    def _explanation(self, error: Exception) -> RlprepError:
        if isinstance(error, TimeoutError):
            return NoAnswerError(f"The store {self._url} did not answer.")
        kind = TransientError if isinstance(error, ConnectionError) else ServiceError
        return kind(f"The store {self._url} failed: {first_line(error)}.")


@cache
def _reopened(kind: type[RemoteObjects], url: str) -> RemoteObjects:
    return kind(url)
