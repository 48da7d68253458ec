"""Reads JSON Lines files, cut between lines. Every other text format is converted to this one."""

import codecs
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import BATCH_BYTES, MAX_ROW_BYTES, TOO_LARGE, Batch, Span
from rlprep.pipelines.read.formats.columns import (
    absent_optional,
    locate,
    missing_from,
    read_as,
    require_columns,
    require_fields,
)
from rlprep.pipelines.read.formats.labels import stored_as
from rlprep.pipelines.read.formats.nested import position, value_at
from rlprep.pipelines.read.formats.text import ENCODING_ADVICE
from rlprep.pipelines.read.formats.values import SpelledFloat, conformed, spelled
from rlprep.pipelines.source import ANY, Columns, IfPresent, Record

FAULT = b"\0\0fault "
"""Marks the line of a row that a converter could not read. The reason follows it."""

_NOT_UTF8 = "the line is not UTF-8"
_ROWS_FOR_NAMES = 200

_native = json.JSONDecoder(parse_float=SpelledFloat)
_locate = lru_cache(maxsize=4096)(locate)


def cut(path: Path, columns: Columns) -> list[Span]:
    spans: list[Span] = []
    with path.open("rb") as file:
        _require_keys(_lines(file), columns)
        for name in columns:
            if "." in name:
                file.seek(0)
                _require_field(_lines(file), name, columns)
        start, size, rows = file.seek(0), 0, 0
        for line in _lines(file):
            size, rows = size + len(line), rows + _is_row(line)
            if size >= BATCH_BYTES:
                spans.append(Span(start, start + size, rows))
                start, size, rows = start + size, 0, 0
    return [*spans, Span(start, start + size, rows)] if size else spans


def names(path: Path, columns: Columns) -> list[str]:
    """Return the keys of the first rows, and of later ones while an optional column is lacking."""
    keys: dict[str, None] = {}
    with path.open("rb") as file:
        lines = filter(_is_row, _lines(file))
        while block := [_keys(line) for line in islice(lines, _ROWS_FOR_NAMES)]:
            keys |= dict.fromkeys(chain.from_iterable(block))
            sought = (name for name in columns if columns[name] == IfPresent(ANY))
            if not absent_optional(keys, columns) and all(locate(name, keys) for name in sought):
                break
    return list(keys)


def _keys(line: bytes) -> list[str]:
    try:
        return list(_record(line, spelled))
    except ValueError:
        return []


def read(path: Path, span: Span, columns: Columns) -> Iterator[Batch]:
    types = {name: read_as(name, columns) for name in columns}
    rows: list[Record] = []
    faults: list[str | None] = []
    for line in _span(path, span):
        try:
            record = _record(line, spelled)
            rows.append(
                {name: conformed(value_of(record, name), name, t) for name, t in types.items()}
            )
            faults.append(None)
        except (ValueError, DataError) as error:
            rows.append({})
            faults.append(str(error))
    schema = {name: stored_as(dtype) for name, dtype in types.items()}
    yield Batch(pl.DataFrame(rows, schema=schema), pl.Series(faults, dtype=pl.String))


def records(path: Path, span: Span) -> Iterator[list[Record | str]]:
    batch: list[Record | str] = []
    for line in _span(path, span):
        try:
            batch.append(_record(line, _native))
        except ValueError as error:
            batch.append(str(error))
    yield batch


def value_of(record: Record, name: str) -> object:
    """The value of a column, or of a field inside one. It is None if the row lacks it."""
    if name in record:
        return record[name]
    return value_at(record, _locate(name, tuple(record)) or (name,), name)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    for number, line in enumerate(iter(partial(file.readline, MAX_ROW_BYTES + 1), b""), start=1):
        if len(line) > MAX_ROW_BYTES:
            raise DataError(f"line {number} is {TOO_LARGE}")
        yield line


def _span(path: Path, span: Span) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(span.start)
        return filter(_is_row, file.read(span.stop - span.start).split(b"\n"))


def _is_row(line: bytes) -> bool:
    # Where files were joined, any line may have a byte-order mark.
    return bool(line.removeprefix(codecs.BOM_UTF8).strip())


def _require_keys(lines: Iterable[bytes], columns: Columns) -> None:
    keys: dict[str, None] = {}
    fault = None
    for line in filter(_is_row, lines):
        try:
            record = _record(line, spelled)
        except ValueError as error:
            # A converter has checked the columns of its own format.
            fault = fault or (None if line.startswith(FAULT) else error)
            continue
        if not keys or not keys.keys() >= record.keys():
            keys |= dict.fromkeys(record)
            if not (missing_from(record, columns) and missing_from(keys, columns)):
                return
    if keys:
        require_columns(list(keys), columns)
    elif str(fault) == _NOT_UTF8:
        raise DataError(f"it is not UTF-8. {ENCODING_ADVICE}")
    elif fault:
        raise DataError(f"it is not JSON Lines, with one object on each line ({fault})")


def _require_field(lines: Iterable[bytes], name: str, columns: Columns) -> None:
    """Require that some row has a dotted name's last field, unless its parent is always null."""
    fields: dict[str, None] = {}
    reached = None
    for line in filter(_is_row, lines):
        try:
            record = _record(line, spelled)
            path = _locate(name, tuple(record))
            if path and position(path[-1]) is not None:
                return  # Lists differ in length, so each row is judged alone.
            outer = value_at(record, path[:-1], name) if path else None
        except ValueError:
            continue
        if path and outer is not None:
            reached = path
            fields |= dict.fromkeys(outer) if isinstance(outer, Mapping) else {}
            fields |= {"0": None} if isinstance(outer, list) else {}
            if path[-1] in fields:
                return
    if reached:
        require_fields(name, reached, fields, columns)


def _record(line: bytes, decoder: json.JSONDecoder) -> Record:
    if line.startswith(FAULT):
        raise ValueError(line.removeprefix(FAULT).decode(errors="replace").strip())
    try:
        record = decoder.decode(line.removeprefix(codecs.BOM_UTF8).decode())
    except UnicodeDecodeError:
        raise ValueError(_NOT_UTF8) from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"the line is not JSON: {cause}") from None
    except RecursionError:
        raise ValueError("the line nests too deeply") from None
    if not isinstance(record, dict):
        raise ValueError("the line is not a JSON object")
    return record
