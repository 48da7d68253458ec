"""Reads a local copy of a dataset's repository."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.repos.question import CARD_YAML
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.schemas.manifest import InputFile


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
        self.sizes = {path: size for path, (size, _) in self._stamps.items()}

    def sha256(self, path: str) -> str:
        with _readable():
            return sha256_of(self.open(path))

    def open(self, path: str) -> Path:
        return self._root / path

    def verify(self, file: InputFile) -> None:
        if _stamp(self.open(file.path)) != self._stamps[file.path]:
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


def _stamp(file: Path) -> tuple[int, int]:
    """Return the size and modification time. A broken link gives zeros, and fails only if read."""
    if not file.exists():
        return 0, 0
    stat = file.stat()
    return stat.st_size, stat.st_mtime_ns


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Can't read {error.filename}: {error.strerror}.") from error
