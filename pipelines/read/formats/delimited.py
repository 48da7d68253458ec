"""Reads CSV and TSV files, detecting the header and separator. Every cell is read as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TextIO

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.columns import require_columns
from rlprep.pipelines.read.formats.csv_rows import (
    BAD_QUOTE,
    MOST_LINES_REJECTED,
    QUOTE_ADVICE,
    Dialect,
    split_rows,
)
from rlprep.pipelines.read.formats.options import ReadOptions, Warn
from rlprep.pipelines.read.formats.table import (
    HEADER_WITHIN,
    Header,
    find_header,
    header_of,
    kept_columns,
)
from rlprep.pipelines.read.formats.text import ENCODING_ADVICE
from rlprep.pipelines.source import Record

_UNDECODED = re.compile("[\udc80-\udcff]")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # Spreadsheets write `="007"` to keep it as text.
_HEAD_LINES = 500
_HEAD_CHARS = 1 << 18


def delimited_rows(
    text: TextIO, reading: ReadOptions, suffix: str, warn: Warn
) -> Iterator[Record | str]:
    lines = islice(_lines(text), reading.skip_rows, None)
    head = _head(lines)
    if not (layout := _layout(head, reading, suffix)):
        return
    header, separator = layout
    names, end = "", 0
    if header.place >= 0:
        names = head[header.place]
        end = header.place + _first_row(head[header.place :], separator)[1]
    if _UNDECODED.search(names):
        raise DataError(f"its header is not UTF-8. {ENCODING_ADVICE}")
    require_columns([name for name in header.names if name], reading.columns)
    reading.note_names(header.names)
    places = kept_columns(header, reading.columns, warn)
    width = max((place for place, name in enumerate(header.names, start=1) if name), default=0)
    # A space after a separator hides an opening quote, so skip spaces if the header has them.
    dialect = Dialect(separator, f"{separator} " in names, width)
    most = _most_cells(_rows_by_line(head[end:], separator), header, warn)
    body = enumerate(chain(head[end:], lines), start=reading.skip_rows + end + 1)
    undecoded, has_utf8, long_faults = [], False, []
    for number, last, cells in split_rows(body, dialect):
        if cells is not None and not (joined := "".join(cells)).strip():
            continue
        if cells is None or (fault := _fault(cells, header, width, most)):
            fault = f"has {BAD_QUOTE}" if cells is None else fault
            if last > number:
                long_faults.append(f"{number} to {last}")
            yield _placed(fault, number, last)
        elif _UNDECODED.search(joined):
            undecoded.append(number)
            yield f"line {number} is not UTF-8. {ENCODING_ADVICE}"
        else:
            has_utf8 = has_utf8 or not joined.isascii()
            yield {name: _cell(cells[place]) for place, name in places.items()}
    # One bad line may be damage. Several, with no valid non-ASCII row, mean another encoding.
    if len(undecoded) > 1 and not has_utf8:
        raise DataError(f"it is not UTF-8, from line {undecoded[0]} on. {ENCODING_ADVICE}")
    if long_faults:
        warn(
            f"Lines {long_faults[0]} were rejected as one row, because a quote joins them"
            + (f", and so were {len(long_faults) - 1:,} more runs" if long_faults[1:] else "")
            + ". If they are several rows, mend the quote."
        )


def _fault(cells: list[str], header: Header, width: int, most: int) -> str:
    if header.is_repeated_by(cells):
        return "repeats the header"
    if len(cells) < width:
        return f"has {len(cells)} cells, and the header {width}"
    if len(cells) > most or "".join(cells[len(header.names) :]).strip():
        return f"has {len(cells)} cells, and the header {len(header.names)}"
    return ""


def _placed(fault: str, first: int, last: int) -> str:
    if first == last:
        return f"line {first} {fault}"
    placed = f"the row on lines {first} to {last} {fault}"
    if last - first >= MOST_LINES_REJECTED:
        raise DataError(f"{placed}, so its rows can't be told apart. {QUOTE_ADVICE}")
    return placed


def _most_cells(rows: list[list[str]], header: Header, warn: Warn) -> int:
    """Return the most cells that a row may have.

    An empty cell too many is what an unquoted `1,000` leaves when the last column is empty. It is
    allowed only where it is the habit of the program that wrote the file.
    """
    named = len(header.names)
    filled = [cells for cells in rows if len(cells) >= named and "".join(cells).strip()]
    padded = Counter(len(cells) for cells in filled if not "".join(cells[named:]).strip())
    for length, count in padded.most_common(1):
        if length > named and count > 1 and count >= 0.9 * len(filled):
            warn(
                f"Its rows have {length} cells, and its header {named}. The last were empty and "
                "ignored. If a cell holds the separator, as 1,000 does, put quotes around it."
            )
            return length
    return named


def _lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_ROW_BYTES + 1), ""), start=1):
        if len(line) > MAX_ROW_BYTES:
            raise DataError(f"line {number} is {TOO_LARGE}")
        yield line


def _head(lines: Iterator[str]) -> list[str]:
    """Take the lines where the header may be, and enough others to show the table's shape."""
    head = list(islice(lines, HEADER_WITHIN))
    size = sum(map(len, head))
    while size < _HEAD_CHARS and len(head) < _HEAD_LINES and (line := next(lines, None)):
        head.append(line)
        size += len(line)
    return head


def _layout(head: list[str], reading: ReadOptions, suffix: str) -> tuple[Header, str] | None:
    """Return the header and the separator. The requested columns decide, or else the shape."""
    separators = "\t,;|" if suffix == ".tsv" else ",;|\t"  # The first wins a tie.
    if reading.separator:
        separators = reading.separator.replace("\\t", "\t")
        if len(separators) > 1 or separators in '"\r\n':
            raise DataError(f"{reading.separator!r} can't separate cells. Save it with commas")
    if reading.columns and not reading.column_names:
        top = head[:HEADER_WITHIN]
        named = [
            (header, separator)
            for separator in separators
            if (header := find_header(_rows_from_each_line(top, separator), reading.columns))
        ]
        if any(header.fit[0] for header, _ in named):
            return max(named, key=lambda candidate: candidate[0].fit)
    given = header_of(-1, reading.column_names, reading.columns) if reading.column_names else None
    parsed = {separator: _rows_by_line(head, separator) for separator in separators}
    # A wrong separator hides quotes, and would take the lines inside a cell for a table.
    are_rows = [all(readings) for readings in zip(*parsed.values(), strict=True)]
    shaped = []
    for separator, every in parsed.items():
        rows = [cells if is_row else [] for cells, is_row in zip(every, are_rows, strict=True)]
        if header := given or find_header(rows, {}):
            shaped.append((_regularity(header, rows), header, separator))
    return max(shaped, key=lambda candidate: candidate[0])[1:] if shaped else None


def _regularity(header: Header, rows: list[list[str]]) -> tuple[bool, bool, int, int]:
    """Rate a way to read the file by its header, and by how many rows are as wide as that."""
    width = len(header.names)
    below = (cells for cells in rows[header.place + 1 :] if cells)
    agreeing = sum(1 if len(c) >= width and not any(c[width:]) else -1 for c in below)
    return header.fit[1] > 1, not header.looks_like_data, agreeing, header.fit[1]


def _rows_from_each_line(lines: list[str], separator: str) -> list[list[str]]:
    """Parse the row that would start on each line, since any of them may be the header."""
    return [_first_row(lines[place:], separator)[0] for place in range(len(lines))]


def _rows_by_line(lines: list[str], separator: str) -> list[list[str]]:
    """Parse the rows in turn. A line that continues a row gives an empty one."""
    rows: list[list[str]] = []
    while len(rows) < len(lines):
        cells, length = _first_row(lines[len(rows) :], separator)
        rows += [cells, *([] for _ in range(length - 1))]
    return rows


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the first row's cells and its number of lines, since a cell may span several."""
    bare = (line.lstrip("\ufeff") for line in lines)
    # Only strict parsing may span lines. Otherwise a stray quote in a title would swallow them.
    for is_strict, source in (True, bare), (False, [lines[0].lstrip("\ufeff")]):
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=is_strict)
        with suppress(csv.Error):
            return next(reader, []), reader.line_num
    return lines[:1], 1


def _cell(text: str) -> str | None:
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith("=") else None
    return kept[1] if kept else text or None
