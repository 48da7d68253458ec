"""Reads the cells of a worksheet as they are laid out: merged, hidden, or far apart.

openpyxl's streaming reader tells nothing of merged or hidden cells, and makes up every row that a
sheet leaves out. So this module uses the parser below that reader.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any
from xml.parsers import expat

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.packed import check_unpacked

UNSAVED = "f"
"""The `data_type` of a formula that has no saved value."""

_BLOCK_BYTES = 1 << 20
_LAST_ROW, _LAST_COLUMN = 1 << 20, 1 << 14
_ROW_END = re.compile(rb"</(\w+:)?(row|si)>|<(\w+:)?row [^<>]*/>")
_UNREAD_PARTS = re.compile(r"xl/(media|drawings|embeddings|model|pivotCache|calcChain|comments)")


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[int, Any]
    """The cells that hold something, by their column's index from 0."""
    is_hidden: bool

    def texts(self, width: int | None = None) -> list[str]:
        width = min(max(self.cells, default=-1) + 1, _LAST_COLUMN) if width is None else width
        values = (self.cells[p].value if p in self.cells else None for p in range(width))
        return ["" if value is None else str(value) for value in values]


@dataclass
class Layout:
    merges: list[tuple[int, int, range]] = field(default_factory=list)
    """The first row, the last row and the columns of each merged cell."""
    hidden_columns: list[range] = field(default_factory=list)


def check_size(file: IO[bytes], limit: int) -> None:
    """Refuse a workbook that is too large, or has a row that is, before any of it is parsed."""
    with zipfile.ZipFile(file) as archive:
        parts = [part for part in archive.infolist() if not _UNREAD_PARTS.match(part.filename)]
        check_unpacked(sum(part.file_size for part in parts), limit)
        for part in (part for part in parts if part.file_size > MAX_ROW_BYTES):
            with archive.open(part) as content:
                length = 0
                for block in iter(partial(content.read, _BLOCK_BYTES), b""):
                    length = 0 if _ROW_END.search(block) else length + len(block)
                    if length >= MAX_ROW_BYTES:
                        raise DataError(f"a row in its part {part.filename} is {TOO_LARGE}")


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        is_empty = cell["value"] is None and cell["data_type"] == "n"
        if is_empty and element.find(FORMULA_TAG) is not None:
            cell["data_type"] = UNSAVED
        return cell


def stored_rows(sheet: Any) -> Iterator[Row]:
    """Yield the rows that the file holds, so that the gaps between them cost nothing."""
    book = sheet.parent
    with sheet._get_source() as source:
        parser = _Parser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, cells in parser.parse():
            filled = (c for c in cells if c["value"] is not None or c["data_type"] == UNSAVED)
            is_hidden = _is_hidden(parser.row_dimensions.pop(str(number), {}), "ht")
            yield Row(
                number, {c["column"] - 1: ReadOnlyCell(sheet, **c) for c in filled}, is_hidden
            )


def layout_of(sheet: Any) -> Layout:
    """Find the merged cells and hidden columns. It takes a pass, as merges follow the rows."""
    layout = Layout()

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith(" mergeCell"):
            left, top, right, bottom = range_boundaries(attributes["ref"])
            columns = range((left or 1) - 1, right or _LAST_COLUMN)
            layout.merges.append((top or 1, bottom or _LAST_ROW, columns))
        elif tag.endswith(" col") and _is_hidden(attributes, "width"):
            layout.hidden_columns.append(range(int(attributes["min"]) - 1, int(attributes["max"])))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = note
    with sheet._get_source() as source:
        for block in iter(partial(source.read, _BLOCK_BYTES), b""):
            parser.Parse(block)
    return layout


def _is_hidden(attributes: dict[str, str], size: str) -> bool:
    return attributes.get("hidden") in ("1", "true") or attributes.get(size) in ("0", "0.0")


def shown_rows(sheet: Any, layout: Layout, first: int, width: int) -> Iterator[Row]:
    """Yield the rows from `first` on that hold something, with merged values in each of them.

    A merged value belongs to the first of its columns. Were it copied across, a heading that
    spans the table would become a question and its answer.
    """
    waiting = sorted(layout.merges, key=lambda merge: -merge[0])
    covered: dict[int, tuple[int, int, Any]] = {}  # By column: the rows, and the cell to show.
    for row in stored_rows(sheet):
        if row.number < first:
            continue
        while waiting and waiting[-1][0] <= row.number:
            top, bottom, columns = waiting.pop()
            for place in columns[: max(width - columns.start, 0)]:
                is_corner = top == row.number and place == columns.start
                covered[place] = top, bottom, row.cells.get(place) if is_corner else None
        covered = {place: merge for place, merge in covered.items() if merge[1] >= row.number}
        own = {place: cell for place, cell in row.cells.items() if place not in covered}
        merged = {place: cell for place, (_, _, cell) in covered.items() if cell is not None}
        new = [*own.values(), *(merged[p] for p in merged if covered[p][0] == row.number)]
        if any(cell.data_type == UNSAVED or str(cell.value).strip() for cell in new):
            yield Row(row.number, own | merged, row.is_hidden)
