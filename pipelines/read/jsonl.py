"""JSON Lines files, cut between lines. Numbers keep their spelling: `1.0` is not `1`."""

import codecs
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from pipelines.errors import DataError
from pipelines.read.batch import BATCH_BYTES, Batch, Span, require_columns
from pipelines.source import Columns

_decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def cut(path: Path, columns: Columns) -> list[Span]:
    spans: list[Span] = []
    with path.open("rb") as file:
        _require_keys(file, columns)
        start = file.seek(0)
        while lines := file.readlines(BATCH_BYTES):
            spans.append(Span(start, file.tell(), sum(1 for _ in _filled(lines))))
            start = file.tell()
    return spans


def read(path: Path, span: Span, columns: Columns) -> Iterator[Batch]:
    with path.open("rb") as file:
        file.seek(span.start)
        lines = file.read(span.stop - span.start).split(b"\n")
    rows: list[dict[str, object]] = []
    faults: list[str | None] = []
    for line in _filled(lines):
        try:
            record = _record(line)
            rows.append(
                {key: _typed(record.get(key), key, dtype) for key, dtype in columns.items()}
            )
            faults.append(None)
        except ValueError as error:
            rows.append({})
            faults.append(str(error))
    yield Batch(pl.DataFrame(rows, schema=columns), pl.Series(faults, dtype=pl.String))


def _filled(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The lines that count as rows. Where files were joined, any may have a byte-order mark."""
    return filter(bytes.strip, (line.removeprefix(codecs.BOM_UTF8) for line in lines))


def _require_keys(lines: Iterable[bytes], columns: Columns) -> None:
    keys: dict[str, None] = {}
    fault = None
    for line in _filled(lines):
        try:
            keys |= dict.fromkeys(_record(line))
        except ValueError as error:
            fault = fault or error
        if keys.keys() >= columns.keys():
            return
    if keys:
        require_columns(list(keys), columns)
    elif fault:
        raise DataError(f"it is not JSON Lines, with one object on each line ({fault})")


def _record(line: bytes) -> dict[str, object]:
    try:
        record = _decoder.decode(line.decode())
    except UnicodeDecodeError:
        raise ValueError("the line is not UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"the line is not JSON: {cause}") from None
    except RecursionError:
        raise ValueError("the line nests too deeply") from None
    if not isinstance(record, dict):
        raise ValueError("the line is not a JSON object")
    return record


def _typed(value: object, key: str, dtype: object) -> object:
    match value, dtype:
        case None, _:
            return None
        case list(), pl.List(inner=inner):
            return [_typed(item, key, inner) for item in value]
        case bool(), pl.String:
            return json.dumps(value)
        case str(), pl.String:
            try:
                value.encode()
            except UnicodeEncodeError:
                raise ValueError(f"{key!r} holds half of a surrogate pair") from None
            return value
    raise ValueError(f"{key!r} is not {'a list' if dtype == pl.List else 'text'}")
