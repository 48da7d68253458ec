"""Listing and opening the files that a path, glob or URL names, without downloading them."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import fsspec

from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.read.repos.files import local_path, remote_system
from rlprep.schemas.values import location


def expand(place: str) -> list[str]:
    """List a glob's files. Anything else is kept as typed, so its check can say what is wrong."""
    try:
        location(place)
    except ValueError as error:
        raise UsageError(f"Can't check that file: {error}.") from None
    if place.endswith((".json", ".jsonl")):
        raise UsageError(f"Only parquet is checked. For {place}, try `rlprep new dataset`.")
    if not glob.has_magic(place):
        return [place]
    try:
        system, path = _system(place)
        found = sorted(system.glob(path))
    except Exception:  # Opening it will fail in the same way, and that is reported.
        return [place]
    return [p if local_path(place) else system.unstrip_protocol(p) for p in found] or [place]


@contextmanager
def opened(place: str) -> Iterator[IO[bytes]]:
    try:
        system, path = _system(place)
        file = system.open(path, "rb")
    except Exception as error:  # Each file system has its own exceptions.
        is_absent = isinstance(error, FileNotFoundError) and "Connect" not in repr(error.__cause__)
        cause = f"it can't be opened ({first_line(error.__cause__ or error)})"
        raise DataError("it does not exist" if is_absent else cause) from error
    with file:
        yield file


def _system(place: str) -> tuple[Any, str]:
    if path := local_path(place):
        return fsspec.filesystem("file"), str(path)
    return remote_system(place, attempts=2, read_seconds=30)
