"""Defines `Repo`, the interface to a snapshot of a dataset's files, wherever they are kept."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from rlprep.schemas.manifest import InputFile


class Repo(Protocol):
    @property
    def label(self) -> str:
        """The name of the repository in messages."""

    @property
    def commit(self) -> str | None: ...

    @property
    def sizes(self) -> Mapping[str, int]:
        """The size of every file in bytes, by its path in the repository."""

    def sha256(self, path: str) -> str | None: ...

    def open(self, path: str) -> Path:
        """Return the file's local path, after downloading it if necessary."""

    def verify(self, file: InputFile) -> None:
        """Raise unless the opened file is still the one that was pinned."""


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
