"""A dataset's repository at one moment, on the Hub or on disk."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from rlprep.schemas.manifest import InputFile


class Repo(Protocol):
    @property
    def label(self) -> str:
        """What messages call it."""

    @property
    def commit(self) -> str | None: ...

    @property
    def sizes(self) -> Mapping[str, int]:
        """Every file's bytes, by its path in the repository."""

    def sha256(self, path: str) -> str | None: ...

    def open(self, path: str) -> Path:
        """Where the file is on this machine, after downloading it if need be."""

    def verify(self, file: InputFile) -> None:
        """Raise unless the opened file is still the one that was pinned."""


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
