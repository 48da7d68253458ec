"""A verified copy of a release in a local folder.

Every file is made under `.rlprep/` and then renamed, so a reader never sees part of one. Shards
that are present are not downloaded again, and a lock lets several nodes share the folder.
"""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from rlprep.pipelines.errors import DataError, ServiceError, first_line
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.store.history import MANIFEST
from rlprep.pipelines.store.parquet import parquet_writer
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile

_OWN = ".rlprep"


class _Receipt(BaseModel):
    """What earlier pulls put into the folder. A pull replaces or removes no other file."""

    name: str
    files: dict[str, tuple[str, str] | None] = {}
    """Each file's version and SHA-256, or None while it is being replaced."""


@dataclass(frozen=True)
class Copy:
    files: dict[str, list[Path]]
    """The files of each split. With single files, several splits may share one."""
    downloaded: int
    """How many shards were not there yet."""


def pull(release: Release, folder: Path, runner: Runner, *, single: bool) -> Copy:
    names = _single_names(release) if single else {}
    wanted: dict[str, list[DataFile]] = {}
    files: dict[str, list[Path]] = {}
    for split, facts in release.manifest.splits.items():
        for shard in facts.shards:
            wanted.setdefault(names.get(split, shard.name), []).append(shard)
        own = [names[split]] if single else [shard.name for shard in facts.shards]
        files[split] = [folder / name for name in own]

    with _locked(folder) as work:
        receipt = _read_receipt(folder, release, [*wanted, MANIFEST])
        version = release.manifest.version
        stale = {n: s for n, s in wanted.items() if not _is_current(folder / n, receipt, version)}
        shards = [shard for group in stale.values() for shard in group]
        fetched = runner.map("pull", partial(_fetch, release, folder, work), shards)
        ready = {name: _joined(work, group) for name, group in stale.items()}
        ready[MANIFEST] = _written(work, release.manifest.to_bytes())
        _put_in_place(folder, receipt, version, ready, keep=wanted)
        shutil.rmtree(work)
    return Copy(files, sum(fetched))


def _single_names(release: Release) -> dict[str, str]:
    """verl's launch scripts read `train.parquet` and `test.parquet`."""
    held = [split for split in release.manifest.splits if split not in release.train_splits]
    test = ["test"] if "test" in held else release.val_splits
    # Rows for evaluation never go into train.parquet, whatever upstream calls their split.
    names = {split: "evaluation-train" if split == "train" else split for split in held}
    names |= dict.fromkeys(test, "test") | dict.fromkeys(release.train_splits, "train")
    return {split: f"{name}.parquet" for split, name in names.items()}


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    work = folder / _OWN / "work"
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(work.with_name("lock")):
            work.mkdir(exist_ok=True)
            yield work
    except OSError as error:
        raise ServiceError(
            f"Can't write to {folder}: {error.strerror or first_line(error)}."
        ) from error


def _read_receipt(folder: Path, release: Release, names: list[str]) -> _Receipt:
    receipt = _Receipt(name=release.history.name)
    with suppress(FileNotFoundError, ValidationError):
        receipt = _Receipt.model_validate_json((folder / _OWN / "receipt.json").read_bytes())
    if receipt.name != release.history.name:
        raise DataError(f"{folder} holds {receipt.name}. Pull {release.label} into another folder.")
    shards = {file.name for file in release.manifest.files}  # These names can mean nothing else.
    for name in names:
        if os.path.lexists(folder / name) and name not in receipt.files and name not in shards:
            raise DataError(
                f"{folder / name} was not written by rlprep, so it is left alone. Move it, or "
                "pull into another folder."
            )
    return receipt


def _is_current(path: Path, receipt: _Receipt, version: str) -> bool:
    return path.is_file() and receipt.files.get(path.name) == (version, sha256_of(path))


def _fetch(release: Release, folder: Path, work: Path, shard: DataFile) -> bool:
    """Bring a shard into the work folder. Returns whether it was downloaded."""
    path = work / shard.name
    for source in path, folder / shard.name:
        if source.is_file() and sha256_of(source) == shard.sha256:
            if source != path:
                shutil.copyfile(source, path)
            return False
    _written(work, release.history.read_file(release.manifest.version, shard)).replace(path)
    return True


def _written(work: Path, data: bytes) -> Path:
    path = work / uuid.uuid4().hex
    path.write_bytes(data)
    return path


def _joined(work: Path, shards: list[DataFile]) -> Path:
    """Join the shards into one file. Row groups are copied as they are, so they stay small."""
    paths = [work / shard.name for shard in shards]
    if len(paths) == 1:
        return paths[0]
    joined = work / f"joined-{shards[0].name}"
    with parquet_writer(joined, pq.read_schema(paths[0])) as writer:
        for path in paths:
            with pq.ParquetFile(path) as shard:
                for group in range(shard.num_row_groups):
                    writer.write_table(shard.read_row_group(group))
    return joined


def _put_in_place(
    folder: Path,
    receipt: _Receipt,
    version: str,
    ready: Mapping[str, Path],
    keep: Mapping[str, object],
) -> None:
    def save(files: dict[str, tuple[str, str] | None]) -> None:
        data = _Receipt(name=receipt.name, files=files).model_dump_json().encode()
        _move(_written(folder / _OWN / "work", data), folder / _OWN / "receipt.json")

    files = receipt.files | {name: (version, sha256_of(path)) for name, path in ready.items()}
    save(receipt.files | dict.fromkeys(ready))
    for name, path in ready.items():
        _move(path, folder / name)
    # What an older version left would be taken for part of this one.
    for name, made in list(files.items()):
        if name not in keep and (made is None or made[0] != version):
            path = folder / Path(name).name
            if path.is_file() and (made is None or made[1] == sha256_of(path)):
                path.unlink()
            del files[name]
    save(files)


def _move(source: Path, target: Path) -> None:
    """The file is synced first, or a power cut could leave the new name with no content."""
    with source.open("rb") as file:
        os.fsync(file.fileno())
    source.replace(target)
