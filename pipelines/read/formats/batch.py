"""Defines the interface that a file format implements, and the size limits of its batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from rlprep.pipelines.source import Columns, Record

BATCH_BYTES = 12 << 20
BATCH_ROWS = 50_000
CHUNK_BYTES = 48 << 20

MAX_ROW_BYTES = 64 << 20
TOO_LARGE = f"over the limit of {MAX_ROW_BYTES >> 20} MiB for a row"


@dataclass(frozen=True)
class Span:
    """A part of a file that can be read alone. Its bounds count bytes, or parquet row groups."""

    start: int
    stop: int
    rows: int
    skip: int = 0
    """The number of rows after `start` that belong to earlier spans."""


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    faults: pl.Series | None = None
    """Why a row could not be read, or null. Such a row keeps its place, with null values."""

    def __getitem__(self, places: slice | pl.Series) -> "Batch":
        return Batch(self.rows[places], None if self.faults is None else self.faults[places])


class Format(Protocol):
    def cut(self, path: Path, columns: Columns) -> list[Span]: ...

    def names(self, path: Path, columns: Columns) -> list[str]:
        """Return the names of the file's columns."""

    def read(self, path: Path, span: Span, columns: Columns) -> Iterator[Batch]: ...

    def records(self, path: Path, span: Span) -> Iterator[list[Record | str]]:
        """Yield batches of whole rows as dicts. An unreadable row is a string that says why."""
