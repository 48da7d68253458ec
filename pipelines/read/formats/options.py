"""Holds what a recipe or a dataset card says about how to read a file."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from rlprep.pipelines.source import Columns

Warn = Callable[[str], None]
"""Takes a reader's warning, as sentences that may call the file "it"."""


@dataclass(frozen=True)
class ReadOptions:
    columns: Columns
    encoding: str | None = None
    sheet: str | None = None
    field: str | None = None
    """The key of a JSON document that holds the list of rows. Dots reach deeper."""
    column_names: tuple[str, ...] = ()
    """The columns of a table that has no header."""
    separator: str | None = None
    skip_rows: int = 0
    """The number of lines to pass over at the top of a table."""
    max_unpacked_bytes: int | None = None
    lists_names: bool = False
    """Whether a row filter needs the names of all the file's columns."""
    only_filtered: frozenset[str] = frozenset()
    """The columns that only a row filter reads. Their values are never published."""
    note_names: Callable[[Collection[str]], None] = lambda _: None
    """A converter that keeps only the wanted columns gives this the names of them all."""
