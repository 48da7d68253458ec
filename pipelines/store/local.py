"""A store in a local folder."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rlprep.pipelines.errors import ServiceError
from rlprep.pipelines.store.stored import Stored


@dataclass(frozen=True)
class LocalObjects:
    root: Path

    def url(self, key: str) -> str:
        return str(self.root / key)

    def read(self, key: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            try:
                return (self.root / key).read_bytes()
            except IsADirectoryError:  # The name is taken, by something that holds no data.
                return b""
        return None

    def read_range(self, key: str, start: int, stop: int) -> bytes | None:
        path = self.root / key
        with self._explained("read"), suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)
        return None

    def list(self, folder: str) -> dict[str, int | None]:
        sizes = {}
        with self._explained("read"):
            if not (self.root / folder).exists() or (folder and (self.root / folder).is_file()):
                return {}
            for path in (self.root / folder).iterdir():
                with suppress(FileNotFoundError):  # `gc` may be clearing it.
                    if path.name[0] != ".":
                        facts = path.stat()
                        sizes[path.name] = None if stat.S_ISDIR(facts.st_mode) else facts.st_size
        return sizes

    def walk(self, folder: str) -> Sequence[Stored]:
        files = []
        for path in (self.root / folder).rglob("*"):
            with self._explained("read"), suppress(FileNotFoundError):  # A draft may be gone.
                if stat.S_ISREG((facts := path.stat()).st_mode):
                    modified = datetime.fromtimestamp(facts.st_mtime, UTC)
                    files.append(
                        Stored(path.relative_to(self.root).as_posix(), facts.st_size, modified)
                    )
        return files

    def modified(self, key: str) -> datetime | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return datetime.fromtimestamp((self.root / key).stat().st_mtime, UTC)
        return None

    def delete(self, key: str) -> None:
        with self._explained("write to"):
            (self.root / key).unlink(missing_ok=True)

    def check_writable(self, folder: str) -> None:
        nearest = next(path for path in (self.root / folder / "_").parents if path.exists())
        with self._explained("write to"):
            if not os.access(nearest, os.W_OK):
                raise OSError(errno.EACCES, f"{nearest} is not writable")

    def put_if_absent(self, key: str, data: bytes) -> bool:
        # Opening with "x" would show a partial file, and a rename would replace one. A hard link
        # appears with all its content, and fails if the name is taken.
        path = self.root / key
        draft = path.with_name(f".draft-{uuid.uuid4().hex}")
        with self._explained("write to"):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                return _link(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ServiceError(f"Can't {verb} the store {self.root}: {error.strerror}.") from error


def _link(draft: Path, path: Path) -> bool:
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        return False
    except OSError as error:
        if error.errno in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise OSError(error.errno, "its file system has no hard links") from error
        raise
    # After a power cut, a manifest must not outlive the names of its shards.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return True
