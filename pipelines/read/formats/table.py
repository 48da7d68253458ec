"""Finds the header near the top of a CSV file or spreadsheet, and the columns to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.columns import locate, missing_from, reads_whole_rows
from rlprep.pipelines.source import Columns

HEADER_WITHIN = 50


@dataclass(frozen=True)
class Header:
    place: int
    """The index of the header among the rows that were searched."""
    names: list[str]
    fit: tuple[int, int]
    """The number of requested columns that it has, and of all its columns. Higher is better."""

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        return [cell.strip("\ufeff \t") for cell in cells] == self.names


def find_header(rows: Sequence[Sequence[str]], columns: Columns) -> Header | None:
    """Return the first row that has the most requested columns, which skips any title above it."""
    headers = []
    for place, cells in enumerate(rows[:HEADER_WITHIN]):
        names = [cell.strip("\ufeff \t\xa0\r\n") for cell in cells]
        if filled := list(dict.fromkeys(filter(None, names))):
            try:
                present = len(columns) - len(missing_from(filled, columns))
            except DataError:
                present = len(columns)  # A duplicate name is reported once the header is chosen.
            headers.append(Header(place, names, (present, len(filled))))
    if not headers:
        return None
    most = max(header.fit[0] for header in headers)
    if most:
        return next(header for header in headers if header.fit[0] == most)
    widths = [header.fit[1] for header in headers]
    usual = max(widths, key=widths.count)
    return next(header for header in headers if header.fit[1] >= usual)


def kept_columns(header: Header, columns: Columns) -> dict[int, str]:
    """Return the name of each column to keep, by its index."""
    paths = (locate(name, header.names) for name in columns)
    kept = set(header.names) if reads_whole_rows(columns) else {path[0] for path in paths if path}
    return {place: name for place, name in enumerate(header.names) if name and name in kept}
