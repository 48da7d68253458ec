"""Reads CSV and TSV files, detecting the header and separator. Every cell is read as text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.columns import require_columns
from rlprep.pipelines.read.formats.table import HEADER_WITHIN, Header, find_header, kept_columns
from rlprep.pipelines.read.formats.text import ENCODING_ADVICE
from rlprep.pipelines.source import Columns, Record

_UNDECODED = re.compile("[\udc80-\udcff]")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # Spreadsheets write `="007"` to keep it as text.

csv.field_size_limit(MAX_ROW_BYTES)


def delimited_rows(text: TextIO, columns: Columns, suffix: str) -> Iterator[Record | str]:
    lines = _lines(text)
    head = list(islice(lines, HEADER_WITHIN))
    separators = "\t,;|" if suffix == ".tsv" else ",;|\t"  # The first wins a tie.
    candidates = [(h, s) for s in separators if (h := find_header(_split(head, s), columns))]
    if not candidates:
        return
    header, separator = max(candidates, key=lambda candidate: candidate[0].fit)
    if _UNDECODED.search(head[header.place]):
        raise DataError(f"its header is not UTF-8. {ENCODING_ADVICE}")
    require_columns([name for name in header.names if name], columns)
    places = kept_columns(header, columns)
    # A space after a separator hides an opening quote, so skip spaces if the header has them.
    dialect = {"delimiter": separator, "skipinitialspace": f"{separator} " in head[header.place]}
    end = header.place + _first_row(head[header.place :], separator)[1]
    body = enumerate(chain(head[end:], lines), start=end + 1)
    undecoded, has_utf8 = [], False
    for number, cells in _rows(body, dialect, header):
        if isinstance(cells, str):
            yield f"line {number} {cells}"
        elif _UNDECODED.search(joined := "".join(cells)):
            undecoded.append(number)
            yield f"line {number} is not UTF-8. {ENCODING_ADVICE}"
        else:
            has_utf8 = has_utf8 or not joined.isascii()
            yield {name: _cell(cells[place]) for place, name in places.items()}
    # One bad line may be damage. Several, with no valid non-ASCII row, mean another encoding.
    if len(undecoded) > 1 and not has_utf8:
        raise DataError(f"it is not UTF-8, from line {undecoded[0]} on. {ENCODING_ADVICE}")


def _lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_ROW_BYTES + 1), ""), start=1):
        if len(line) > MAX_ROW_BYTES:
            raise DataError(f"line {number} is {TOO_LARGE}")
        yield line


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """Parse the row that would start on each line, since any of them may be the header."""
    return [_first_row(lines[place:], separator)[0] for place in range(len(lines))]


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the first row's cells and its number of lines, since a cell may span several."""
    bare = (line.lstrip("\ufeff") for line in lines)
    # Only strict parsing may span lines. Otherwise a stray quote in a title would swallow them.
    for is_strict, source in (True, bare), (False, [lines[0].lstrip("\ufeff")]):
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=is_strict)
        with suppress(csv.Error):
            return next(reader, []), reader.line_num
    return lines[:1], 1


def _rows(
    lines: Iterator[tuple[int, str]], dialect: dict[str, Any], header: Header
) -> Iterator[tuple[int, list[str] | str]]:
    """Yield each row's line number, with its cells or the reason why it can't be read.

    A stray quote swallows later lines, so after a bad row parsing resumes at its second line.
    """
    width = max(place for place, name in enumerate(header.names, start=1) if name)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterable[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    reader = csv.reader(feed(), strict=True, **dialect)
    while True:
        taken.clear()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _without_quoting(taken[0][1], dialect, header)
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = csv.reader(feed(), strict=True, **dialect)
        number = taken[0][0]
        if cells is None:
            yield number, "has a quote that is not closed, or text after a closing one"
        elif not "".join(cells).strip():
            continue
        elif header.is_repeated_by(cells):
            yield number, "repeats the header"
        elif len(cells) < width or "".join(cells[len(header.names) :]).strip():
            yield number, f"has {len(cells)} cells, and the header {width}"
            again.extendleft(reversed(taken[1:]))
            reader = csv.reader(feed(), strict=True, **dialect)
        else:
            yield number, cells


def _without_quoting(line: str, dialect: dict[str, Any], header: Header) -> list[str] | None:
    """Many tools write tab-separated text with no quoting, so a cell may begin with a quote."""
    cells = line.rstrip("\r\n").split("\t")
    is_whole = dialect["delimiter"] == "\t" and len(cells) == len(header.names)
    return cells if is_whole and line.count('"') % 2 == 0 else None


def _cell(text: str) -> str | None:
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith("=") else None
    return kept[1] if kept else text or None
