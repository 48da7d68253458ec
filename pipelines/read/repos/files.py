"""Finds the files that a user names by path, glob or URL, for all splits at once or for each."""

import glob
import re
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from rlprep.pipelines.errors import DataError, UsageError, full_tmpdir_errors, suggestion
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES
from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.names import data_files, split_in
from rlprep.schemas.manifest import InputFile
from rlprep.schemas.values import location

if TYPE_CHECKING:
    from rlprep.pipelines.store.connection import Connection

Places = str | tuple[str, ...]


def local_path(place: str) -> Path | None:
    place = re.sub(r"^(?:file|local):(?://|(?=/))", "", place)
    if "://" in place:
        return None
    path = Path(place)
    with suppress(RuntimeError):  # As in a shell, `~name` stays as it is if no user has that name.
        path = path.expanduser()
    return path.absolute()


def checked_place(place: str) -> str:
    """For a place that no recipe has checked, such as an argument of a command."""
    try:
        return location(place)
    except ValueError as error:
        raise UsageError(f"That location can't be used: {error}.") from None


def connect(url: str) -> "Connection":
    # Each of these is slow to import, and local files need neither.
    if url.startswith(("s3://", "s3a://")):
        from rlprep.pipelines.store.s3 import S3Connection

        return S3Connection(url, url)
    from rlprep.pipelines.store.connection import Connection

    return Connection(url, url)


class Files:
    """A `Repo` of files keyed by absolute path or URL. Remote ones are downloaded to be hashed."""

    commit = None

    def __init__(
        self, places: Places | Mapping[str, Places], scratch: Path, splits: Collection[str] = ()
    ) -> None:
        self._scratch = scratch
        self._is_copy = bool(splits)
        self._local: dict[str, tuple[Folder, str]] = {}
        self.sizes: dict[str, int] = {}
        groups = places if isinstance(places, Mapping) else {"": places}
        groups = {key: (each,) if isinstance(each, str) else each for key, each in groups.items()}
        groups = {key: tuple(map(checked_place, each)) for key, each in groups.items()}
        self.label = ", ".join(str(local_path(p) or p) for each in groups.values() for p in each)
        self.by_split = {
            key: list(dict.fromkeys(file for place in each for file in self._add(place)))
            for key, each in groups.items()
        }
        if sum(map(len, self.by_split.values())) > len(self.sizes):
            raise DataError(f"One file stands in two splits of {self.label}.")
        if "" in self.by_split:
            self.by_split = self._by_name(self.by_split[""], splits)
        elif splits and (unknown := self.by_split.keys() - set(splits)):
            raise DataError(
                f"'from' names the split {unknown.pop()!r}, not one of {', '.join(splits)}."
            )

    def sha256(self, path: str) -> str:
        folder, name = self._local[path]
        return folder.sha256(name)

    def open(self, path: str) -> Path:
        folder, name = self._local[path]
        return folder.open(name)

    def verify(self, file: InputFile) -> None:
        folder, name = self._local[file.path]
        folder.verify(file.model_copy(update={"path": name}))

    def _by_name(self, paths: list[str], splits: Collection[str]) -> dict[str, list[str]]:
        """Assign files to splits by name. A lone file with no declared splits is always `train`."""
        if len(paths) == 1 and not splits:
            return {"train": paths}
        named = {path: split_in(self.label, PurePosixPath(path).name, splits) for path in paths}
        found: dict[str, list[str]] = {}
        for path, split in named.items():
            if split is None and set(named.values()) - {None, "train"}:
                raise DataError(f"The name of {path} gives no split. Give 'from' for each split.")
            only = next(iter(splits)) if len(splits) == 1 else None
            found.setdefault(only or split or "train", []).append(path)
        return found

    def _add(self, place: str) -> list[str]:
        path = local_path(place)
        if path and not (self._is_copy or path.exists() or glob.has_magic(place)):
            beside = data_files([other.name for other in path.parent.glob("*")])
            hint = suggestion(path.name, beside)
            raise DataError(f"{path}, which the key 'from' names, does not exist.{hint}")
        copies = (
            dict(self._downloads(place)) if path is None else {str(p): p for p in _matches(path)}
        )
        if not copies:
            raise DataError(f"No {FORMAT_NAMES} file matches {path or place}.")
        for key, copy in copies.items():
            folder = Folder(copy)
            self._local[key], self.sizes[key] = (folder, copy.name), folder.sizes[copy.name]
        return list(copies)

    def _downloads(self, url: str) -> Iterator[tuple[str, Path]]:
        remote = connect(url)
        paths = remote.request(partial(_remote_matches, remote.system, remote.path))
        for path in [remote.path] if paths is None else paths:
            name, copy = remote.system.unstrip_protocol(path), self._scratch / uuid.uuid4().hex
            if not remote.request(partial(_download, remote.system, path, copy)):
                raise DataError(f"{name} does not exist.")
            yield name, copy


def _remote_matches(system: Any, path: str) -> list[str]:
    if glob.has_magic(path):
        return data_files(system.glob(path))
    is_web = path.startswith(("http://", "https://"))
    return data_files(system.find(path)) if not is_web and system.isdir(path) else [path]


def _download(system: Any, path: str, copy: Path) -> Path:
    from fsspec.callbacks import Callback

    with full_tmpdir_errors():
        system.get_file(path, str(copy), callback=(stated := Callback()))
    # An answer that states no length ends wherever its connection does. A HEAD may know better.
    if stated.size is None:
        with suppress(FileNotFoundError):
            if copy.stat().st_size < (system.size(path) or 0):
                raise EOFError
    return copy


def _matches(path: Path) -> list[Path]:
    if path.is_dir():
        return [path / name for name in data_files(Folder(path).sizes)]
    if path.exists() or not glob.has_magic(str(path)):
        return [path]
    # Only what the user typed is a pattern. A folder that exists may have brackets in its name.
    root = next(parent for parent in path.parents if parent.is_dir())
    found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in data_files(found)]
