"""Finds the header near the top of a CSV file or spreadsheet, and the columns to keep."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.columns import locate, missing_from, reads_whole_rows
from rlprep.pipelines.read.formats.options import Warn
from rlprep.pipelines.source import Columns

HEADER_WITHIN = 50

_DATA = re.compile(r"[-+$]?[\d.,]+%?|.{60,}|(\S+\s+){2,}\S*[?.]", re.DOTALL)
"""A number, a long text or a sentence, which is seldom the name of a column."""


@dataclass(frozen=True)
class Header:
    place: int
    """The index of the header among the rows that were searched, or -1 if it is not among them."""
    names: list[str]
    fit: tuple[int, int]
    """The number of requested columns that it has, and of all its columns. Higher is better."""

    @property
    def looks_like_data(self) -> bool:
        return any(_DATA.fullmatch(name[:60]) for name in self.names)

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        return [cell.strip("\ufeff \t") for cell in cells] == self.names


def header_of(place: int, cells: Sequence[str], columns: Columns) -> Header:
    names = [cell.strip("\ufeff \t\xa0\r\n") for cell in cells]
    filled = list(dict.fromkeys(filter(None, names)))
    try:
        present = len(columns) - len(missing_from(filled, columns))
    except DataError:
        present = len(columns)  # A duplicate name is reported once the header is chosen.
    return Header(place, names, (present, len(filled)))


def find_header(rows: Sequence[Sequence[str]], columns: Columns) -> Header | None:
    """Return the first row that has the most requested columns, which skips any title above it."""
    every = (header_of(place, cells, columns) for place, cells in enumerate(rows[:HEADER_WITHIN]))
    if not (headers := [header for header in every if header.fit[1]]):
        return None
    best = max(headers, key=lambda header: header.fit[0])
    return best if best.fit[0] else _by_shape(headers)


def _by_shape(rows: list[Header]) -> Header:
    """Return the first row that is as wide as the table, or the names that stand above it."""
    widths = Counter(row.fit[1] for row in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    margin = min(map(_indent, rows))
    # The first columns often have no name, because they hold an index.
    place, full = next(
        (place, row)
        for place, row in enumerate(rows)
        if row.fit[1] >= min(usual, 2) and row.fit[1] + _indent(row) - margin >= usual
    )
    if full.looks_like_data:
        above = [row for row in rows[:place] if not row.looks_like_data]
        return max(reversed(above), key=lambda row: row.fit[1], default=full)
    return full


def _indent(row: Header) -> int:
    return next(place for place, name in enumerate(row.names) if name)


def kept_columns(header: Header, columns: Columns, warn: Warn) -> dict[int, str]:
    """Return the name of each column to keep, by its index."""
    paths = (locate(name, header.names) for name in columns)
    kept = set(header.names) if reads_whole_rows(columns) else {path[0] for path in paths if path}
    places = {place: name for place, name in enumerate(header.names) if name and name in kept}
    for name, count in Counter(places.values()).items():
        if count > 1:
            warn(f"{count} columns are called {name!r}, and only the last was read. Rename them.")
    return places
