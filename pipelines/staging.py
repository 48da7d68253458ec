"""Holds rows between the scan and write stages, so they are transformed once and not kept in RAM.

A row's position is its index among all the rows that a build has read.
"""

import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.errors import ServiceError, first_line

_PREFIX = "rlprep-scratch-"
_REQUESTS_AT_ONCE = 8
_SLICE_BYTES = 16 << 20
_FEW = 16


class Part(Protocol):
    """One batch of staged rows, kept where every worker of the build can read it."""

    @property
    def is_remote(self) -> bool: ...

    @property
    def rows(self) -> int: ...

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        """Return the rows at these indices within the part, which must be ascending."""


Spill = Callable[[pa.Table], Part]
"""Saves rows where every worker of the build can read them."""


@dataclass(frozen=True)
class LocalPart:
    """A part that is kept on this machine as an uncompressed Arrow file."""

    is_remote: ClassVar[bool] = False

    path: Path
    rows: int

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        with scratch_errors():
            rows = pa.ipc.open_file(pa.memory_map(str(self.path))).read_all()
        # A slice keeps the file mapped, which takes megabytes however few rows it has.
        return rows.take(wanted) if len(wanted) * _FEW < self.rows else rows_at(rows, wanted)


@dataclass(frozen=True, eq=False)
class RevisedPart:
    """A part whose rows have another `extra_info` than the one that was staged."""

    part: Part
    revise: Callable[[pl.DataFrame, NDArray[np.integer]], pl.DataFrame]
    """Gives the new fields, from the staged ones and the rows' indices within the part."""

    @property
    def is_remote(self) -> bool:
        return self.part.is_remote

    @property
    def rows(self) -> int:
        return self.part.rows

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        rows = self.part.take(wanted)
        place, field = rows.schema.get_field_index("extra_info"), rows.field("extra_info")
        info = self.revise(pl.Series(rows[place]).struct.unnest(), wanted)
        return rows.set_column(place, field, info.to_struct().to_arrow().cast(field.type))


def spill(scratch: Path, rows: pa.Table) -> LocalPart:
    path = scratch / f"{uuid.uuid4().hex}.arrow"
    with scratch_errors(), pa.ipc.new_file(str(path), rows.schema) as file:
        file.write_table(rows)
    return LocalPart(path, rows.num_rows)


def take(parts: Sequence[Part], positions: NDArray[np.integer]) -> pa.Table:
    """Return the rows at these positions. A column that a part lacks is null for its rows."""
    if np.any(positions[1:] <= positions[:-1]):
        ascending, order = np.unique(positions, return_inverse=True)
        return take(parts, ascending).take(order)
    starts = np.cumsum([0, *(part.rows for part in parts)])
    bounds = np.searchsorted(positions, starts)
    places = np.flatnonzero(np.diff(bounds)).tolist()

    def piece(place: int) -> pa.Table:
        return parts[place].take(positions[bounds[place] : bounds[place + 1]] - starts[place])

    if len(places) > 1 and parts[0].is_remote:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return pa.concat_tables(pool.map(piece, places), promote_options="default")
    return pa.concat_tables(map(piece, places), promote_options="default")


def staged_slices(
    parts: Sequence[Part], keys: pl.DataFrame
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The keys in slices of bounded size, each with its whole rows."""
    for run in bounded_slices(keys["bytes"].to_numpy(), _SLICE_BYTES):
        yield keys[run], pl.DataFrame(take(parts, keys["position"][run].to_numpy()))


def rows_at(rows: pa.Table, ascending: NDArray[np.integer]) -> pa.Table:
    is_unbroken = ascending[-1] - ascending[0] + 1 == len(ascending)
    return rows.slice(ascending[0], len(ascending)) if is_unbroken else rows.take(ascending)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a locked folder under $TMPDIR, after deleting any that killed builds left behind."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(folder):
            shutil.rmtree(folder)
    with scratch_errors():
        unlocked = Path(tempfile.mkdtemp())
    with _locked(unlocked):
        # Other builds delete unlocked folders with the prefix, so add it only after locking.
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
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceError(
            f"Can't keep rows in {tempfile.gettempdir()}: {first_line(error)}. "
            "Set TMPDIR to a folder with room for the uncompressed dataset."
        ) from error
