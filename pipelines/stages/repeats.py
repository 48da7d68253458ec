"""Spares a row the transform and the checks if its upstream values repeat another row's.

Such a row gets a copy of the other's keys, and points to the other's staged text. It is still a row
of the build, so every later stage treats it exactly as if it had been scanned.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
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

    def hashed(self, upstream: pl.Series) -> "Staged":
        return replace(self, keys=self.keys.with_columns(upstream=upstream))

    def __add__(self, other: "Staged") -> "Staged":
        return Staged(
            self.parts + other.parts,
            pl.concat([self.keys, other.keys], how="diagonal"),
            self.features | other.features,
            self.scorers | other.scorers,
        )


class SeenRows:
    """The first rows of each split that this process has scanned in one build.

    Threads share it without a lock. If one overwrites what another has added, those rows are only
    scanned once more.
    """

    def __init__(self) -> None:
        self._known: dict[str, Staged] = {}
        self._varied: set[str] = set()
        """The splits with more distinct rows than are remembered. Searching them doesn't pay."""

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
        hashes, known = _hashes(split, batch), self._known.get(split)
        if split in self._varied:
            # The hashes shape the rejected files, which must not show which thread came first.
            return scan(batch, first).hashed(hashes)
        places = _places(hashes, known)
        if places.has_nulls():
            is_new = places.is_null() & hashes.is_first_distinct()
            # A repeat costs more than a scanned row if it is published after all.
            is_worth_it = is_new.sum() * 2 <= len(hashes)
            rows = scan(batch[is_new.arg_true()] if is_worth_it else batch, first)
            rows = rows.hashed(hashes.filter(is_new) if is_worth_it else hashes)
            self._remember(split, rows)
            if not is_worth_it:
                return rows
            known = known + rows if known else rows
            places = _places(hashes, known)
        return _repeats(cast(Staged, known), places.to_numpy(), first)

    def _remember(self, split: str, rows: Staged) -> None:
        known = self._known.get(split)
        if known and known.keys.height > _MOST_REMEMBERED:
            self._varied.add(split)
        else:
            self._known[split] = known + rows if known else rows


def _places(hashes: pl.Series, known: Staged | None) -> pl.Series:
    """The place of a known row with each hash, or null."""
    among = known.keys["upstream"] if known else hashes.clear()
    return pl.Series(pc.index_in(hashes.to_arrow(), value_set=among.to_arrow()))


def _hashes(split: str, batch: Batch) -> pl.Series:
    """Two unreadable rows are alike only if the reader says the same of both."""
    hashes = row_hashes(batch.rows, zlib.crc32(split.encode()))
    if batch.faults is None:
        return hashes
    return hashes ^ batch.faults.hash().set(batch.faults.is_null(), 0)


def _repeats(originals: Staged, places: NDArray[np.integer], first: int) -> Staged:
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
