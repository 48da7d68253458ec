"""Reads xlsx files. A cell gives the text that it displays, or an error if that is ambiguous."""

import re
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from rlprep.pipelines.errors import DataError, first_line, suggestion
from rlprep.pipelines.read.formats.columns import locate, missing_from, require_columns
from rlprep.pipelines.read.formats.table import HEADER_WITHIN, Header, find_header, kept_columns
from rlprep.pipelines.source import ANY, Columns, Record

_EXACT_DIGITS = 15
_RECALCULATE = "Open the file in a spreadsheet, and save it"
_NUMBER_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")
_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")

# These are about styles and validation rules, which we don't read.
warnings.filterwarnings("ignore", module="openpyxl")


def workbook_rows(path: Path, columns: Columns, name: str | None) -> Iterator[Record | str]:
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet, header = _sheet(book.worksheets, columns, name)
            formulas = openpyxl.load_workbook(file, read_only=True)[sheet.title]
            yield from _rows(sheet, formulas, header, columns)
        except DataError:
            raise
        except Exception as error:  # The zip, XML and spreadsheet layers each have their own.
            raise DataError(f"it is corrupt or not xlsx ({first_line(error)})") from error


def _sheet(sheets: list[Any], columns: Columns, name: str | None) -> tuple[Any, Header]:
    titles = [sheet.title for sheet in sheets]
    if name is not None and name not in titles:
        raise DataError(
            f"it has no sheet {name!r}.{suggestion(name, titles)} It has: {', '.join(titles)}"
        )
    found = []
    for sheet in sheets:
        if sheet.title == name or (name is None and sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
            top = islice(sheet.iter_rows(values_only=True), HEADER_WITHIN)
            rows = [["" if value is None else str(value) for value in row] for row in top]
            if header := find_header(rows, columns):
                found.append((sheet, header))
    if not found:
        raise DataError("it is empty")
    whole = [sheet.title for sheet, header in found if not missing_from(header.names, columns)]
    if len(whole) > 1:
        raise DataError(f"the sheets {', '.join(whole)} all fit. Choose one with the key 'sheet'")
    sheet, header = max(found, key=lambda candidate: candidate[1].fit)
    require_columns([name for name in header.names if name], columns)
    return sheet, header


def _rows(sheet: Any, formulas: Any, header: Header, columns: Columns) -> Iterator[Record | str]:
    """Yield the rows. `formulas` tells a formula with no saved value from an empty cell."""
    formulas.reset_dimensions()
    places = kept_columns(header, columns)
    texts_wanted = (locate(name, header.names) for name in columns if columns[name] is not ANY)
    exact = {path[0] for path in texts_wanted if path}
    rows = enumerate(zip(sheet.iter_rows(), formulas.iter_rows(), strict=True), start=1)
    for number, (cells, typed) in islice(rows, header.place + 1, None):
        if unsaved := [
            cells[p] for p in places if p < len(cells) and _is_unsaved(cells[p], typed[p])
        ]:
            yield f"cell {unsaved[0].coordinate} is a formula with no value. {_RECALCULATE}"
            continue
        texts = ["" if cell.value is None else str(cell.value) for cell in cells]
        if not "".join(texts).strip():
            continue
        if header.is_repeated_by(texts):
            yield f"row {number} repeats the header"
            continue
        try:
            yield {
                name: _text(cells[place], exact=name in exact) if place < len(cells) else None
                for place, name in places.items()
            }
        except ValueError as error:
            yield str(error)


def _is_unsaved(cell: Any, typed: Any) -> bool:
    return bool(typed.data_type == "f" and cell.value is None and cell.data_type == "n")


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
            if exact and value % 1 and "?/" in cell.number_format:
                raise ValueError(
                    f"cell {cell.coordinate} is a decimal shown as a fraction. {advice}"
                )
            return _as_shown(Decimal(f"{value:.{_EXACT_DIGITS}g}"), cell.number_format)
        case date() | time() | timedelta() if exact:
            raise ValueError(
                f"cell {cell.coordinate} is a date or time, as 1/2 or 3:4 becomes. {advice}"
            )
    return None if value is None else str(value).removesuffix(" 00:00:00")


def _as_shown(number: Decimal, number_format: str) -> str:
    """Format a number with its cell's zero padding and percent sign, but without rounding it."""
    shape = _NUMBER_FORMAT.fullmatch(number_format)
    whole_digits, decimals, percent = shape.groups("") if shape else ("", "", "")
    number = (number * 100 if percent else number).normalize()
    whole, _, fraction = f"{abs(number):f}".partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    sign, point = "-" if number < 0 else "", "." if fraction else ""
    return f"{sign}{whole.zfill(len(whole_digits))}{point}{fraction}{percent}"
