"""The folder of an export. Its files appear once all are whole, and replace only an export's."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import Field, ValidationError

from rlprep.pipelines.errors import DataError, ServiceError, first_line
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.schemas.manifest import Document

RECORD = "rlprep-export.json"
_WORK = ".rlprep-export-work"


class ExportRecord(Document):
    """What an export says of itself, beside its data."""

    release: str
    target: str
    rows: dict[str, int]
    left_out: dict[str, dict[str, int]]
    """For each split, how many rows have no SFT target, by reason."""
    sha256: dict[str, str] = Field(default_factory=dict)
    replacing: dict[str, list[str]] = Field(default_factory=dict)
    """The checksums of earlier exports' files. It is empty unless the export was interrupted."""


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place in the folder for unfinished files. Another export into the folder waits."""
    work = folder / _WORK
    try:
        with ExitStack() as undo:
            for path in reversed([p for p in (folder, *folder.parents) if not p.is_dir()]):
                path.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, path)
            undo.callback(os.close, lock := os.open(folder, os.O_RDONLY))
            with suppress(OSError):  # Some network file systems can't lock a folder.
                fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(work, ignore_errors=True)  # An export that was killed leaves it.
            work.mkdir()
            undo.callback(shutil.rmtree, work, ignore_errors=True)
            yield work
    except OSError as error:
        raise ServiceError(
            f"Can't write to {folder}: {error.strerror or first_line(error)}. "
            "Choose a folder that you can write to, with room for the rows."
        ) from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def replaceable(folder: Path, wanted: Iterable[str]) -> dict[str, list[str]]:
    """The files that are still as an export wrote them. Raises if another has a wanted name."""
    known: dict[str, list[str]] = {}
    if os.path.lexists(folder / RECORD):
        try:
            record = ExportRecord.model_validate_json((folder / RECORD).read_bytes())
        except (OSError, ValidationError):
            raise _not_ours(folder / RECORD) from None
        known = {name: [digest] for name, digest in record.sha256.items()}
        for name, digests in record.replacing.items():
            known.setdefault(name, []).extend(digests)
    ours = {
        path.name: [digest]
        for path in folder.iterdir()
        if path.name in known and path.is_file() and not path.is_symlink()
        if (digest := sha256_of(path)) in known[path.name]
    }
    for name in wanted:
        if name not in ours and os.path.lexists(folder / name):
            raise _not_ours(folder / name)
    return ours


def _not_ours(path: Path) -> DataError:
    return DataError(
        f"{path} is not as an export wrote it, so it is left alone. Move it, or export into "
        "another folder."
    )


def put_in_place(work: Path, record: ExportRecord) -> None:
    """The earlier export goes first, so that files of two exports are never side by side."""
    folder = work.parent
    digests = {path.name: sha256_of(path) for path in sorted(work.iterdir())}
    earlier = replaceable(folder, digests)

    def move(name: str) -> None:
        with (work / name).open("rb") as file:
            os.fsync(file.fileno())
        (work / name).replace(folder / name)

    def save(**fields: object) -> None:
        (work / RECORD).write_bytes(record.model_copy(update=fields).to_bytes())
        move(RECORD)

    save(sha256=digests, replacing=earlier)
    for name in earlier:
        (folder / name).unlink()
    for name in digests:
        move(name)
    save(sha256=digests)
