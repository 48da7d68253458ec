"""Splits the lines of a CSV file into rows, and decides where a malformed row ends.

A line inside a quoted cell must never become a row. So the lines after a quote are read again as
rows only when the quote is shown to be a stray one: nothing closes it, and they are whole rows.
"""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES

Line = tuple[int, str]

BAD_QUOTE = "a quote that is not closed, or text after a closing one"
QUOTE_ADVICE = 'Put quotes around such a cell, and write each quote inside it twice: ""'
MOST_LINES_REJECTED = 200
"""A malformed row with more lines than this probably hides other rows, and refuses the file."""

_MOST_LINES = 1_000_000
_REREADS = 4

csv.field_size_limit(MAX_ROW_BYTES)


@dataclass(frozen=True)
class Dialect:
    separator: str
    skips_spaces: bool
    width: int
    """The number of cells in the header, up to its last name."""

    def parsed(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines, strict=True, delimiter=self.separator, skipinitialspace=self.skips_spaces
        )

    def is_whole_row(self, line: str) -> bool:
        try:
            return len(next(self.parsed(iter([line])))) >= self.width
        except csv.Error:
            return False


class _Lines:
    """The lines to come. Those taken for the current row can be given back."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._again: deque[Line] = deque()
        self._given_back = 0
        self._chars = 0
        self.taken: list[Line] = []

    def begin_row(self) -> None:
        self.taken.clear()
        self._chars = 0

    def texts(self) -> Iterator[str]:
        """Yield lines until the file ends, or the current row is larger than any may be."""
        while self._chars <= MAX_ROW_BYTES and len(self.taken) < _MOST_LINES:
            if not (line := self._again.popleft() if self._again else next(self._lines, None)):
                return
            self.taken.append(line)
            self._chars += len(line[1])
            yield line[1]

    def keep(self, count: int) -> None:
        """Give back all but the first lines. Doing so without a bound would take quadratic time."""
        self._given_back += len(self.taken) - count
        if self._given_back > _MOST_LINES + _REREADS * self.taken[-1][0]:
            raise DataError(
                f"line {self.taken[0][0]} and many before it have {BAD_QUOTE}. {QUOTE_ADVICE}"
            )
        self._again.extendleft(reversed(self.taken[count:]))
        del self.taken[count:]


def split_rows(
    numbered: Iterator[Line], dialect: Dialect
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Yield each row's first and last line number, with its cells, or None for bad quotes."""
    lines = _Lines(numbered)
    reader = dialect.parsed(lines.texts())
    while True:
        lines.begin_row()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _without_quoting(lines.taken[0][1], dialect)
            lines.keep(1 if cells else _length_of_bad_row(lines, dialect))
            reader = dialect.parsed(lines.texts())
        yield lines.taken[0][0], lines.taken[-1][0], cells


def _without_quoting(line: str, dialect: Dialect) -> list[str] | None:
    """Many tools write tab-separated text with no quoting, so a cell may begin with a quote."""
    cells = line.rstrip("\r\n").split("\t")
    is_whole = dialect.separator == "\t" and len(cells) >= dialect.width
    return cells if is_whole and line.count('"') % 2 == 0 else None


def _length_of_bad_row(lines: _Lines, dialect: Dialect) -> int:
    """Return the number of lines in a row that the parser gave up on."""
    first, *others = seen = [text for _, text in lines.taken]
    quotes, more = sum(text.count('"') for text in seen), lines.texts()
    # Quotes inside a cell that were not doubled still come in pairs.
    while quotes % 2 and len(lines.taken) <= MOST_LINES_REJECTED and (text := next(more, None)):
        quotes += text.count('"')
    if quotes % 2 == 0 and _closes_cell(lines.taken[-1][1], dialect):
        return len(lines.taken)
    between = [text for text in others[:-1][:MOST_LINES_REJECTED] if text.strip()]
    are_rows = sum(map(dialect.is_whole_row, between)) >= 0.9 * len(between)
    if not others or (are_rows and first.count(dialect.separator) + 1 >= dialect.width):
        return 1
    begins_row = '"' in others[-1] and dialect.is_whole_row(others[-1])
    return len(seen) - (begins_row and others[-1].count('"') % 2 == 0)


def _closes_cell(line: str, dialect: Dialect) -> bool:
    before, quote, after = line.rstrip("\r\n").rpartition('"')
    ends_line = not after and not before.endswith(dialect.separator)
    return bool(quote) and (ends_line or after.startswith(dialect.separator))
