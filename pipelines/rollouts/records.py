"""Streaming the records of an export in JSON, JSON Lines or CSV."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

_HEADER = re.compile(r"attributes|inputs", re.IGNORECASE)
# Files joined by `cat` may have a byte-order mark each.
_BETWEEN_RECORDS = re.compile(r"[\s\ufeff,\[\]]*")
_BLOCK_CHARS = 1 << 20
_MAX_CELL_CHARS = 1 << 30


def exported_records(file: TextIO) -> Iterator[object]:
    """The file must be open with `newline=""`. Malformed text raises `ValueError`."""
    head = ""
    while not head.strip() and (character := file.read(1)):
        head += character
    if not head.endswith(("{", "[")):
        yield from _table(chain((head + file.readline()).splitlines(keepends=True), file))
        return
    for value in _values(head, file):
        match value:
            case {"calls": list(records)} | {"traces": list(records)}:
                yield from records
            case _:
                yield value


def _values(text: str, file: TextIO) -> Iterator[object]:
    """Yield the top-level JSON values, and the items of top-level lists."""
    decoder, place, lines_before = json.JSONDecoder(strict=False), 0, 0
    while True:
        if gap := _BETWEEN_RECORDS.match(text, place):
            place = gap.end()
        try:
            value, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            # Doubling keeps the cost linear when one value spans many blocks.
            if not (more := file.read(max(len(text) - place, _BLOCK_CHARS))):
                if place == len(text):
                    return
                raise ValueError(f"line {lines_before + error.lineno}: {error.msg}") from error
            lines_before += text.count("\n", 0, place)
            text, place = text[place:] + more, 0
        else:
            yield value


def _table(lines: Iterable[str]) -> Iterator[object]:
    """Lines above the header are skipped. So are empty cells, which stand for null."""
    csv.field_size_limit(_MAX_CELL_CHARS)
    lines = iter(lines)
    start, heading = next(((n, s) for n, s in enumerate(lines) if _HEADER.search(s)), (0, ""))
    if heading.lstrip().startswith(("{", "[", '"attributes":')):
        raise ValueError("JSON follows other text; remove the lines before it")
    separator = max(",;\t|", key=heading.count)
    reader = csv.reader(
        chain([heading], lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        header = next(reader, [])
        for cells in reader:
            if any(cells[len(header) :]):
                raise csv.Error("more cells than the header")
            if cells != header:
                yield {name: cell for name, cell in zip(header, cells, strict=False) if cell}
    except csv.Error as error:
        raise ValueError(f"line {start + reader.line_num}: {error}") from error
