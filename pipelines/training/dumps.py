"""Files of rollouts: finding them, pinning them, and reading them as they were pinned."""

import glob
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pipelines.errors import DataError
from pipelines.read.files import Files, local_path

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Dump:
    """A file's first `size` bytes. A job that is still training may have added more since."""

    name: str
    path: Path
    size: int
    sha256: str

    def lines(self) -> Iterator[bytes]:
        digest, left = hashlib.sha256(), self.size
        with self.path.open("rb") as file:
            while line := file.readline(left):
                digest.update(line)
                left -= len(line)
                yield line
        if digest.hexdigest() != self.sha256:
            raise DataError(f"{self.name} was overwritten during the build. Build again.")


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
        for name in names:
            dump = _pin(name, files.open(name))
            dumps.setdefault(dump.sha256, dump)
    return tuple(dumps.values())


def _pin(name: str, path: Path) -> Dump:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                digest.update(block)
            return Dump(name, path, file.tell(), digest.hexdigest())
    except OSError as error:
        raise DataError(f"Can't read {name}: {error.strerror}.") from error
