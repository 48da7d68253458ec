"""Where rows wait between scan and write, so they are transformed once and never all in memory.

A row's position is its place among all the rows that a build has read.
"""

import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipelines.errors import ServiceError, first_line

_PREFIX = "rlprep-scratch-"


@dataclass(frozen=True)
class Part:
    """One batch of rows, as an uncompressed Arrow file."""

    path: Path
    rows: int


def stage(scratch: Path, rows: pa.Table) -> Part:
    path = scratch / f"{uuid.uuid4().hex}.arrow"
    with _explained(), pa.ipc.new_file(str(path), rows.schema) as file:
        file.write_table(rows)
    return Part(path, rows.num_rows)


def take(parts: Sequence[Part], positions: NDArray[np.integer]) -> pa.Table:
    """The rows at these positions. A column that only some parts have is null for the others."""
    if np.any(positions[1:] <= positions[:-1]):
        ascending, places = np.unique(positions, return_inverse=True)
        return take(parts, ascending).take(places)
    starts = np.cumsum([0, *(part.rows for part in parts)])
    bounds = np.searchsorted(positions, starts)
    pieces = []
    for place in np.flatnonzero(np.diff(bounds)).tolist():
        with _explained():
            rows = pa.ipc.open_file(pa.memory_map(str(parts[place].path))).read_all()
        wanted = positions[bounds[place] : bounds[place + 1]] - starts[place]
        is_unbroken = wanted[-1] - wanted[0] + 1 == len(wanted)
        pieces.append(rows.slice(wanted[0], len(wanted)) if is_unbroken else rows.take(wanted))
    return pa.concat_tables(pieces, promote_options="default")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder under $TMPDIR, locked while in use. The next build clears a killed one's."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(folder):
            shutil.rmtree(folder)
    with _explained():
        unlocked = Path(tempfile.mkdtemp())
    with _locked(unlocked):
        # It takes the name that others look for only once it is locked.
        folder = unlocked.rename(unlocked.with_name(_PREFIX + uuid.uuid4().hex))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceError(
            f"Can't keep rows in {tempfile.gettempdir()}: {first_line(error)}. "
            "Set TMPDIR to a folder with room for the uncompressed dataset."
        ) from error
