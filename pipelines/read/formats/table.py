"""What CSV files and spreadsheets share: a header somewhere near the top, and rows of cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.columns import locate, missing_from, reads_whole_rows
from rlprep.pipelines.source import Columns

HEADER_WITHIN = 50


@dataclass(frozen=True)
class Header:
    place: int
    """Among the rows that were looked at."""
    names: list[str]
    fit: tuple[int, int]
    """How many of the wanted columns it has, and how many in all. More is better."""

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        return [cell.strip("\ufeff \t") for cell in cells] == self.names


def find_header(rows: Sequence[Sequence[str]], columns: Columns) -> Header | None:
    """The first row with the most of the wanted columns: a title above it has fewer."""
    headers = []
    for place, cells in enumerate(rows[:HEADER_WITHIN]):
        names = [cell.strip("\ufeff \t\xa0\r\n") for cell in cells]
        if filled := list(dict.fromkeys(filter(None, names))):
            try:
                present = len(columns) - len(missing_from(filled, columns))
            except DataError:
                present = len(columns)  # One stands twice, which is reported once this is chosen.
            headers.append(Header(place, names, (present, len(filled))))
    if not headers:
        return None
    most = max(header.fit[0] for header in headers)
    if most:
        return next(header for header in headers if header.fit[0] == most)
    widths = [header.fit[1] for header in headers]
    usual = max(widths, key=widths.count)
    return next(header for header in headers if header.fit[1] >= usual)


def wanted_places(header: Header, columns: Columns) -> dict[int, str]:
    """The cells to keep, with their names."""
    paths = (locate(name, header.names) for name in columns)
    kept = set(header.names) if reads_whole_rows(columns) else {path[0] for path in paths if path}
    return {place: name for place, name in enumerate(header.names) if name and name in kept}
