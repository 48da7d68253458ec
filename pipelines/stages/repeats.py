"""Spares a row the transform and the checks if its upstream values repeat another row's.

Such a row gets a copy of the other's keys, and points to the other's staged text. It is still a row
of the build, so every later stage treats it exactly as if it had been scanned.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.columnar.repeated import row_hashes
from rlprep.pipelines.read.formats.batch import Batch
from rlprep.pipelines.staging import Part, RevisedPart, take

_MOST_REMEMBERED = 200_000
_POWERS_OF_TEN = 10 ** np.arange(1, 11)


@dataclass(frozen=True, eq=False)
class Staged:
    """Some scanned rows of one split."""

    parts: tuple[Part, ...]
    keys: pl.DataFrame
    """All that the scan found out about each row, with the hash of its values in `upstream`."""
    features: frozenset[str] = frozenset()
    scorers: frozenset[tuple[str, str]] = frozenset()

    def __add__(self, other: "Staged") -> "Staged":
        return Staged(
            self.parts + other.parts,
            pl.concat([self.keys, other.keys], how="diagonal"),
            self.features | other.features,
            self.scorers | other.scorers,
        )


@dataclass(frozen=True, eq=False)
class _Known:
    staged: Staged | None = None
    hashes: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    """The rows' hashes in ascending order. `places` says where each one's row is."""
    places: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))

    def find(self, wanted: pl.Series) -> NDArray[np.int64]:
        """The place of a row with each hash, or -1."""
        hashes = wanted.to_numpy()
        if not len(self.hashes):
            return np.full(len(hashes), -1)
        at = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[at] == hashes, self.places[at], -1)

    def adding(self, rows: Staged) -> "_Known":
        staged = self.staged + rows if self.staged else rows
        hashes = np.append(self.hashes, rows.keys["upstream"].to_numpy())
        places = np.append(self.places, np.arange(len(self.hashes), len(hashes)))
        order = np.argsort(hashes, kind="stable")
        return _Known(staged, hashes[order], places[order])


class SeenRows:
    """The first rows of each split that this process has scanned in one build.

    Threads share it without a lock. If one overwrites what another has added, those rows are only
    scanned once more.
    """

    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}

    def staged(
        self, split: str, batches: Iterable[Batch], first: int, scan: Callable[[Batch, int], Staged]
    ) -> Iterator[Staged]:
        """Each batch's rows, numbered from `first`. Only the new ones go through `scan`."""
        for batch in batches:
            yield self._staged(split, batch, first, scan)
            first += batch.rows.height

    def _staged(
        self, split: str, batch: Batch, first: int, scan: Callable[[Batch, int], Staged]
    ) -> Staged:
        hashes = _hashes(split, batch)
        known = self._known.get(split, _Known())
        places = known.find(hashes)
        if (places < 0).any():
            is_new = pl.Series(places < 0) & hashes.is_first_distinct()
            # A repeat costs more than a scanned row if it is published after all.
            is_worth_it = is_new.sum() * 2 <= len(hashes)
            rows = scan(batch[is_new.arg_true()] if is_worth_it else batch, first)
            upstream = hashes.filter(is_new) if is_worth_it else hashes
            rows = replace(rows, keys=rows.keys.with_columns(upstream=upstream))
            if len((latest := self._known.get(split, known)).hashes) < _MOST_REMEMBERED:
                self._known[split] = latest.adding(rows)
            if not is_worth_it:
                return rows
            known = known.adding(rows)
            places = known.find(hashes)
        return _repeats(cast(Staged, known.staged), places, first)


def _hashes(split: str, batch: Batch) -> pl.Series:
    """Two unreadable rows are alike only if the reader says the same of both."""
    hashes = row_hashes(batch.rows, zlib.crc32(split.encode()))
    if batch.faults is None:
        return hashes
    return hashes ^ batch.faults.hash().set(batch.faults.is_null(), 0)


def _repeats(originals: Staged, places: NDArray[np.int64], first: int) -> Staged:
    """These rows again, under new numbers. Their `content` stays null unless they are published."""
    keys, numbers = originals.keys[places], np.arange(first, first + len(places))
    # A row's number stands in it twice, as its index and in its origin.
    growth = 2 * (_digits(numbers) - _digits(keys["row"].to_numpy()))
    keys = keys.with_columns(
        row=pl.Series(numbers, dtype=pl.UInt32),
        bytes=(pl.col("bytes") + pl.Series(growth)).cast(pl.UInt32),
        content=pl.lit(None, pl.UInt64),
    )
    part = RevisedPart(_Gathered(originals.parts, places.astype(np.uint32)), partial(_from, first))
    return Staged((part,), keys, originals.features, originals.scorers)


def _digits(numbers: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.searchsorted(_POWERS_OF_TEN, numbers, side="right")


def _from(first: int, info: pl.DataFrame, places: NDArray[np.integer]) -> pl.DataFrame:
    index = pl.Series(places.astype(np.int64) + first)
    stem = origin_stems(info["origin"], info["index"])
    return info.with_columns(index=index, origin=stem + index.cast(pl.String))


def origin_stems(origins: pl.Series, numbers: pl.Series) -> pl.Series:
    """The origins without the rows' numbers, with which they end."""
    return pl.select(pl.lit(origins).str.strip_suffix(numbers.cast(pl.String))).to_series()


@dataclass(frozen=True, eq=False)
class _Gathered:
    """A part whose rows are kept in other parts."""

    parts: Sequence[Part]
    positions: NDArray[np.uint32]

    @property
    def is_remote(self) -> bool:
        return self.parts[0].is_remote

    @property
    def rows(self) -> int:
        return len(self.positions)

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        return take(self.parts, self.positions[wanted])
