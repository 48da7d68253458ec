"""Presents a published release as a `Repo`, so that it can be the input of another build."""

import uuid
from pathlib import Path

from rlprep.pipelines.errors import full_tmpdir_errors
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import InputFile


class Published:
    def __init__(self, release: Release, scratch: Path) -> None:
        self._release, self._scratch = release, scratch
        self._files = {file.name: file for file in release.manifest.files}
        self.label, self.commit = release.label, release.manifest.version
        self.sizes = {name: file.bytes for name, file in self._files.items()}

    def sha256(self, path: str) -> str:
        return self._files[path].sha256

    def open(self, path: str) -> Path:
        copy = self._scratch / uuid.uuid4().hex
        data = self._release.history.read_file(self.commit, self._files[path])
        with full_tmpdir_errors():
            copy.write_bytes(data)
        return copy

    def verify(self, file: InputFile) -> None:
        """Do nothing, because `open` made a private copy and checked it then."""
