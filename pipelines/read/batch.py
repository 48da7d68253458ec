"""What a file format gives the build."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from pipelines.errors import DataError, suggestion
from pipelines.source import Columns

BATCH_BYTES = 12 << 20
BATCH_ROWS = 50_000
CHUNK_BYTES = 48 << 20


@dataclass(frozen=True)
class Span:
    """A stretch of a file that can be read alone. Its format says what the bounds count."""

    start: int
    stop: int
    rows: int


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    faults: pl.Series | None = None
    """Why a row could not be read, or null. Such a row keeps its place, with null values."""


class Format(Protocol):
    def cut(self, path: Path, columns: Columns) -> list[Span]: ...

    def read(self, path: Path, span: Span, columns: Columns) -> Iterator[Batch]: ...


def require_columns(found: list[str], columns: Columns) -> None:
    for name in columns:
        if name not in found:
            unused = [other for other in found if other not in columns]
            raise DataError(
                f"it has no column {name!r}.{suggestion(name, unused)} "
                f"Its columns are: {', '.join(found[:30]) or 'none'}"
            )
        if found.count(name) > 1:
            raise DataError(f"it has several columns called {name!r}")
