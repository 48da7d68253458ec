"""Finds the files that a user names by path, glob or URL, for all splits at once or for each."""

import glob
import re
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from rlprep.pipelines.errors import DataError, ServiceError, TransientError, first_line, suggestion
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES
from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.names import data_files, split_in
from rlprep.schemas.manifest import InputFile

Places = str | tuple[str, ...]


def local_path(place: str) -> Path | None:
    place = re.sub(r"^(?:file|local):(?://|(?=/))", "", place)
    if "://" in place:
        return None
    path = Path(place)
    with suppress(RuntimeError):  # As in a shell, `~name` stays as it is if no user has that name.
        path = path.expanduser()
    return path.absolute()


def remote_system(url: str, attempts: int, read_seconds: int) -> tuple[Any, str]:
    """Return the URL's file system and its path there. Short timeouts make an outage fail fast."""
    import fsspec  # Slow to import, and local files don't need it.

    retries = {"total_max_attempts": attempts}
    limits = {"connect_timeout": 5, "read_timeout": read_seconds, "retries": retries}
    options = {"config_kwargs": limits} if url.startswith("s3") else {}
    system, path = fsspec.url_to_fs(url, skip_instance_cache=True, **options)
    system.retries = attempts
    return system, path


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
        with _explained(url):
            # One attempt is enough, because the whole stage is retried.
            system, path = remote_system(url, attempts=1, read_seconds=10)
            if glob.has_magic(path):
                paths = data_files(system.glob(path))
            elif not url.startswith("http") and system.isdir(path):
                paths = data_files(system.find(path))
            else:
                paths = [path]
            for each in paths:
                system.get_file(each, str(copy := self._scratch / uuid.uuid4().hex))
                yield system.unstrip_protocol(each), copy


def _matches(path: Path) -> list[Path]:
    if path.is_dir():
        return [path / name for name in data_files(Folder(path).sizes)]
    if path.exists() or not glob.has_magic(str(path)):
        return [path]
    # Only what the user typed is a pattern. A folder that exists may have brackets in its name.
    root = next(parent for parent in path.parents if parent.is_dir())
    found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in data_files(found)]


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has its own exceptions.
        cause = error.__cause__ or error
        status = getattr(cause, "status", None) or 0
        if (
            status in (408, 429)
            or status >= 500
            or re.search("Connect|Timeout", type(cause).__name__)
        ):
            raise TransientError(f"{url} can't be reached: {first_line(cause)}.") from error
        if isinstance(error, FileNotFoundError) and status in (0, 404):
            raise DataError(f"{url} does not exist.") from error
        raise ServiceError(f"Can't download {url}: {first_line(cause)}.") from error
