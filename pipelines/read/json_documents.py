"""JSON that isn't one object to a line: an array, a wrapped one, or objects spread over lines."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from pipelines.errors import DataError
from pipelines.read.batch import MAX_ROW_BYTES, TOO_LARGE
from pipelines.read.columns import missing_from
from pipelines.read.values import spelled
from pipelines.source import Columns

_READ_CHARS = 1 << 20
_LINES_TRIED = 5
_WRAPPER = re.compile(r'[\s\ufeff]*\{\s*"(?:data|rows|items|records|examples)"\s*:\s*\[\s*(?=\{)')
_ARRAY = re.compile(r"[\s\ufeff]*\[")
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def is_json_lines(text: TextIO, columns: Columns) -> bool:
    """Whether one of the first lines is a whole row. Leaves the file at its start."""
    head = text.read(_READ_CHARS)
    text.seek(0)
    is_wrapped = _WRAPPER.match(head) and (
        not columns or missing_from([head.split('"')[1]], columns)
    )
    if _ARRAY.match(head) or is_wrapped:
        # A first line that is a whole array is a bad row, if objects follow it.
        return bool(re.match(r"[^\n]*\]\s*\n\{", head))
    lines = [line.strip("\ufeff\r\n") for line in re.split("[\r\n]+", head) if line.strip()]
    is_spread = lines[:1] and lines[0].strip() == "{"
    return not is_spread and not all(
        line.rstrip().endswith("},") for line in lines[:-1][:_LINES_TRIED] or "-"
    )


def json_rows(text: TextIO) -> Iterator[bytes]:
    """Each row's own text on one line, so that its numbers keep their spelling."""
    buffer, line = text.read(_READ_CHARS), 1
    opening = _WRAPPER.match(buffer) or _ARRAY.match(buffer)
    place = opening.end() if opening else 0
    while True:
        place = _BETWEEN.match(buffer, place).end()  # type: ignore[union-attr]
        if opening and buffer.startswith("]", place):
            if (buffer[place + 1 :] + text.read(_READ_CHARS)).strip() != "}" * ("{" in opening[0]):
                raise DataError("more follows its list of rows. Save that list alone")
            return
        try:
            end = spelled.raw_decode(buffer, place)[1]
        except RecursionError:
            raise DataError(
                f"the row on line {line + buffer.count(chr(10), 0, place)} nests too deeply"
            ) from None
        except json.JSONDecodeError as error:
            is_cut_off = error.msg.startswith("Unterminated") or error.pos >= len(buffer) - 10
            more = text.read(max(_READ_CHARS, len(buffer) - place)) if is_cut_off else ""
            where = f"line {line + error.lineno - 1}"
            if len(buffer) - place > MAX_ROW_BYTES:
                raise DataError(f"the row on {where} is {TOO_LARGE}") from None
            if more:
                buffer, line, place = buffer[place:] + more, line + buffer.count("\n", 0, place), 0
                continue
            if not opening and place == len(buffer):
                return
            raise DataError(f"it is not JSON: {error.msg.removesuffix(' at')} on {where}") from None
        # A line break can't stand inside a JSON string, so these are only layout.
        yield buffer[place:end].replace("\n", " ").replace("\r", " ").encode(errors="surrogatepass")
        place = end
