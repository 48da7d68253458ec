"""Listing and opening the files that a path, glob or URL names, without downloading them."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from rlprep.pipelines.errors import DataError, RlprepError, ServiceError, UsageError, first_line
from rlprep.pipelines.read.repos.files import checked_place, connect, local_path


def expand(place: str) -> list[str]:
    """List a glob's files. Anything else is kept as typed, so its check can say what is wrong."""
    place = checked_place(place)
    if place.endswith((".json", ".jsonl")):
        raise UsageError(f"Only parquet is checked. For {place}, try `rlprep new dataset`.")
    if not glob.has_magic(place):
        return [place]
    try:
        remote = connect(str(local_path(place) or place))
        found = sorted(remote.request(lambda: remote.system.glob(remote.path)) or ())
    except RlprepError:  # Opening it will fail in the same way, and that is reported.
        return [place]
    return [p if local_path(place) else remote.system.unstrip_protocol(p) for p in found] or [place]


@contextmanager
def opened(place: str) -> Iterator[IO[bytes]]:
    file: IO[bytes] | None
    try:
        if path := local_path(place):
            file = path.open("rb")
        else:
            remote = connect(place)
            if not (file := remote.request(lambda: remote.system.open(remote.path, "rb"))):
                raise FileNotFoundError
            # Each block is then retried, and a failing server isn't taken for a broken file.
            if cache := getattr(file, "cache", None):
                fetch = cache.fetcher
                cache.fetcher = lambda *span: remote.request(partial(fetch, *span), expected=())
    except FileNotFoundError as error:
        raise DataError("it does not exist") from error
    except (OSError, RlprepError) as error:
        raise DataError(f"it can't be opened ({first_line(error)})") from error
    try:
        with file:
            yield file
    except ServiceError as error:
        raise DataError(str(error).rstrip(".")) from error
