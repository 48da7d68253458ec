"""Reads a local copy of a dataset's repository."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.repos.question import CARD_YAML
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.schemas.manifest import InputFile

_SECOND = 10**9
_TICK = _SECOND // 80  # A kernel's clock for files advances at least 100 times a second.


class _Stamp(NamedTuple):
    size: int = 0
    modified: int = 0
    changed: int = 0
    """Every write and rename sets this time, and no program can set it back."""
    link_changed: int = 0
    inode: int = 0


class Folder:
    """A `Repo` of the files under a folder, or of one single file."""

    commit = None

    def __init__(self, location: Path) -> None:
        self.label = str(location)
        if not location.exists():
            raise DataError(
                f"{location} does not exist. Give --from a copy of the dataset's files."
            )
        self._root = location if location.is_dir() else location.parent
        with _readable():
            files = _walk(location) if location.is_dir() else [location]
            self._stamps = {file.relative_to(self._root).as_posix(): _stamp(file) for file in files}
        self.sizes = {path: stamp.size for path, stamp in self._stamps.items()}

    def sha256(self, path: str) -> str:
        # A second write within one tick would leave the same times, so that tick must be over.
        time.sleep(
            min(max(self._stamps[path].changed + _TICK - time.time_ns(), 0), _TICK) / _SECOND
        )
        with _readable():
            return sha256_of(self.open(path))

    def open(self, path: str) -> Path:
        return self._root / path

    def verify(self, file: InputFile) -> None:
        """A file that was edited and changed back has its old checksum, so the times decide."""
        before, now = self._stamps[file.path], _stamp(self.open(file.path))
        # Some mounts number their files anew, and those that keep whole seconds may miss a write.
        is_in_doubt = now.inode != before.inode or now.changed % _SECOND == 0
        if now._replace(inode=before.inode) != before or (
            is_in_doubt and file.sha256 and self.sha256(file.path) != file.sha256
        ):
            raise DataError(f"{self.open(file.path)} changed during the build. Build again.")


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    # Hidden folders hold version control's and the Hub client's own copies of the data.
    for folder, folders, names in os.walk(root, onerror=fail, followlinks=True):
        here = Path(folder).resolve()
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not here.is_relative_to((here / name).resolve())
        ]
        shown = (name for name in names if name == CARD_YAML or not name.startswith("."))
        yield from (Path(folder, name) for name in shown)


def _stamp(file: Path) -> _Stamp:
    """A broken link gives zeros, and fails only if read."""
    if not file.exists():
        return _Stamp()
    stat, link = file.stat(), file.lstat()
    return _Stamp(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, link.st_ctime_ns, stat.st_ino)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Can't read {error.filename}: {error.strerror}.") from error
