"""Finding files of rollouts, pinning them by checksum, and reading the pinned bytes."""

import glob
import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.repos.files import Files, local_path

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Dump:
    """A file's first `size` bytes. A job that is still training may have added more since."""

    name: str
    path: Path
    size: int
    sha256: str

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Reading to the end checks that these are the bytes that were pinned."""
        try:
            with self.path.open("rb") as file:
                yield io.BufferedReader(_VerifyingReader(self, file), _BLOCK_BYTES)
        except OSError as error:
            raise DataError(f"Can't read {self.name}: {error.strerror}.") from error


class _VerifyingReader(io.RawIOBase):
    def __init__(self, dump: Dump, file: BinaryIO) -> None:
        self._dump, self._file, self._digest = dump, file, hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._dump.size - self._file.tell()))
        if not data and self._digest.hexdigest() != self._dump.sha256:
            raise DataError(f"{self._dump.name} was overwritten during the build. Build again.")
        self._digest.update(data)
        buffer[: len(data)] = data
        return len(data)


def pin_dumps(places: Sequence[str], scratch: Path) -> tuple[Dump, ...]:
    """Each place is a file, a folder, a glob or a URL. Copies of one file count once."""
    dumps: dict[str, Dump] = {}
    for place in places:
        path = local_path(place)
        if path and not (path.exists() or glob.has_magic(place)):
            raise DataError(
                f"{path} does not exist. Give 'rollouts' the folder that verl was given as "
                "trainer.rollout_data_dir, or an export of Weave calls."
            )
        files = Files({"rollouts": place}, scratch)
        names = [name for name in files.by_split["rollouts"] if name.lower().endswith(_SUFFIXES)]
        if not names:
            raise DataError(f"{files.label} has no rollouts in plain JSON Lines, JSON or CSV.")
        lines = [name for name in names if name.lower().endswith(".jsonl")]
        # A profile's folder also holds its settings, and whatever its user has put there.
        is_profile = len(lines) < len(names) and any(_is_profile(files.open(n)) for n in lines)
        for name in lines if is_profile else names:
            dump = _pin(name, files.open(name))
            dumps.setdefault(dump.sha256, dump)
    return tuple(dumps.values())


def _is_profile(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, RecursionError), path.open("rb") as file:
        return {"row_id", "finish_reason", "model"} <= set(json.loads(file.readline()))
    return False


def _pin(name: str, path: Path) -> Dump:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
            return Dump(name, path, file.tell(), digest.hexdigest())
    except OSError as error:
        raise DataError(f"Can't read {name}: {error.strerror}.") from error
