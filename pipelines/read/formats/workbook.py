"""Reads xlsx files. A cell gives the text that it displays, or an error if that is ambiguous."""

import re
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import Any

import openpyxl

from rlprep.pipelines.errors import DataError, first_line, suggestion
from rlprep.pipelines.read.formats.columns import locate, missing_from, require_columns
from rlprep.pipelines.read.formats.number_formats import as_shown, doubt_about
from rlprep.pipelines.read.formats.options import ReadOptions, Warn
from rlprep.pipelines.read.formats.sheets import (
    UNSAVED,
    check_size,
    layout_of,
    shown_rows,
    stored_rows,
)
from rlprep.pipelines.read.formats.table import (
    HEADER_WITHIN,
    Header,
    find_header,
    header_of,
    kept_columns,
)
from rlprep.pipelines.source import ANY, Record

_EXACT_DIGITS = 15
_RECALCULATE = "Open the file in a spreadsheet, and save it"
_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")

# These are about styles and validation rules, which we don't read.
warnings.filterwarnings("ignore", module="openpyxl")


def workbook_rows(
    path: Path, reading: ReadOptions, limit: int, warn: Warn
) -> Iterator[Record | str]:
    with path.open("rb") as file:
        try:
            check_size(file, limit)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet, header = _sheet(book.worksheets, reading, warn)
            yield from _rows(sheet, header, reading, warn)
        except DataError:
            raise
        except Exception as error:  # The zip, XML and spreadsheet layers each have their own.
            raise DataError(f"it is corrupt or not xlsx ({first_line(error)})") from error


def _sheet(sheets: list[Any], reading: ReadOptions, warn: Warn) -> tuple[Any, Header]:
    name, columns = reading.sheet, reading.columns
    titles = [sheet.title for sheet in sheets]
    if name is not None and name not in titles:
        raise DataError(
            f"it has no sheet {name!r}.{suggestion(name, titles)} It has: {', '.join(titles)}"
        )
    asked = (sheet for sheet in sheets if name in (None, sheet.title))
    headers = {sheet: header for sheet in asked if (header := _header(sheet, reading))}
    shown = [sheet for sheet in headers if name or sheet.sheet_state == "visible"]
    # With no column to go by, a sheet of one column is taken for notes.
    fitting = [
        sheet
        for sheet, header in headers.items()
        if not missing_from(header.names, columns) and (columns or header.fit[1] > 1)
    ]
    whole = [sheet for sheet in fitting if sheet in shown] or ([] if columns else shown)
    if len(whole) > 1:
        listed = ", ".join(sheet.title for sheet in whole)
        raise DataError(f"the sheets {listed} all fit. Choose one with the key 'sheet'")
    if hidden := ", ".join(sheet.title for sheet in fitting if sheet not in shown):
        if not whole:
            raise DataError(f"only hidden sheets fit: {hidden}. Choose one with the key 'sheet'")
        warn(f"Hidden sheets that also fit were not read: {hidden}. The key 'sheet' chooses one.")
    if not shown:
        raise DataError("it is empty")
    sheet = max(whole or shown, key=lambda sheet: headers[sheet].fit)
    require_columns([name for name in headers[sheet].names if name], columns)
    return sheet, headers[sheet]


def _header(sheet: Any, reading: ReadOptions) -> Header | None:
    skipped = reading.skip_rows
    top = takewhile(lambda row: row.number <= skipped + HEADER_WITHIN, stored_rows(sheet))
    texts = {row.number - skipped - 1: row.texts() for row in top if row.number > skipped}
    if reading.column_names and any(texts.values()):
        return header_of(-1, reading.column_names, reading.columns)
    return find_header([texts.get(place, []) for place in range(HEADER_WITHIN)], reading.columns)


def _rows(sheet: Any, header: Header, reading: ReadOptions, warn: Warn) -> Iterator[Record | str]:
    columns, layout, width = reading.columns, layout_of(sheet), len(header.names)
    reading.note_names(header.names)
    places = kept_columns(header, columns, warn)
    published = (name for name in columns if name not in reading.only_filtered)
    texts_wanted = (locate(name, header.names) for name in published if columns[name] is not ANY)
    exact = {path[0] for path in texts_wanted if path}
    hidden = []
    for row in shown_rows(sheet, layout, reading.skip_rows + header.place + 2, width):
        cells = row.cells
        if unsaved := [cells[p] for p in places if p in cells and cells[p].data_type == UNSAVED]:
            yield f"cell {unsaved[0].coordinate} is a formula with no value. {_RECALCULATE}"
            continue
        if all(cell.data_type == UNSAVED for cell in cells.values()):
            continue
        if header.is_repeated_by(row.texts(width)):
            yield f"row {row.number} repeats the header"
            continue
        if row.is_hidden:
            hidden.append(row.number)
        try:
            yield {
                name: _text(cells[place], exact=name in exact) if place in cells else None
                for place, name in places.items()
            }
        except ValueError as error:
            yield str(error)
    if hidden:
        listed = ", ".join(map(str, hidden[:10])) + (", ..." if hidden[10:] else "")
        warn(
            f"The sheet {sheet.title} has hidden rows, which were read like the others: {listed} "
            f"({len(hidden):,} in all). Delete any that are not meant for use."
        )
    if names := [n for p, n in places.items() if any(p in run for run in layout.hidden_columns)]:
        warn(
            f"The sheet {sheet.title} has hidden columns, which were read like the others: "
            f"{', '.join(names)}. Check that they are meant for use."
        )


def _text(cell: Any, *, exact: bool) -> str | None:
    advice = "Format the column as text, and type the value again"
    match value := cell.value:
        case str() if cell.data_type == "e" and value != "#N/A":
            raise ValueError(f"cell {cell.coordinate} holds the error {value}")
        case str():
            if cell.data_type == "e":
                return None
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() | float():
            if exact and abs(value) >= 10**_EXACT_DIGITS:
                raise ValueError(
                    f"cell {cell.coordinate} has lost digits beyond the 15th. {advice}"
                )
            number = Decimal(f"{value:.{_EXACT_DIGITS}g}")
            if exact and (doubt := doubt_about(number, cell.number_format)):
                raise ValueError(f"cell {cell.coordinate} is {doubt}. {advice}")
            return as_shown(number, cell.number_format)
        case date() | time() | timedelta() if exact:
            raise ValueError(
                f"cell {cell.coordinate} is a date or time, as 1/2 or 3:4 becomes. {advice}"
            )
    return None if value is None else str(value).removesuffix(" 00:00:00")
