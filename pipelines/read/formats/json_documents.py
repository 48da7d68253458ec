"""Reads JSON other than JSON Lines: an array, an array in an object, or multi-line objects."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.columns import missing_from
from rlprep.pipelines.read.formats.values import spelled
from rlprep.pipelines.source import Columns

_READ_CHARS = 1 << 20
_LINES_TRIED = 5
_MAX_INDENT = 40
_WRAPPER = re.compile(
    r'[\s\ufeff]*\{\s*"(?P<key>data|rows|items|records|examples)"\s*:\s*\[\s*(?=\{)'
)
_ARRAY = re.compile(r"[\s\ufeff]*\[")
_ADJACENT_ROWS = re.compile(r"(?m)^\{.*\}\r?\n\{")
_ROW_START = re.compile(r"[^\s,\ufeff]")


def is_json_lines(text: TextIO, columns: Columns) -> bool:
    """Tell whether each line is meant as a whole row, and rewind the file."""
    head = text.read(_READ_CHARS)
    text.seek(0)
    if _ADJACENT_ROWS.search(head) and not head.lstrip("\ufeff").startswith(("{\n", "{\r")):
        return True  # The first line doesn't decide, because it may be malformed.
    wrapper = _WRAPPER.match(head)
    is_wrapped = wrapper and (not columns or missing_from([wrapper["key"]], columns))
    if _ARRAY.match(head) or is_wrapped:
        # A first line that is a whole array is a bad row, if objects follow it.
        return bool(re.match(r"[^\n]*\]\s*\n\{", head))
    lines = [line.strip() for line in re.split("[\r\n]+", head.lstrip("\ufeff")) if line.strip()]
    is_spread = lines[:1] == ["{"]
    leading = lines[:-1][:_LINES_TRIED]
    has_commas = bool(leading) and all(line.endswith("},") for line in leading)
    return not (is_spread or has_commas)


class _Window:
    """The part of a file that is in memory, and the place in it where the next row starts."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.text = file.read(_READ_CHARS)
        self.place = 0
        self._lines_before = 0

    def line(self, place: int) -> int:
        return self._lines_before + self.text.count("\n", 0, place) + 1

    def grow(self) -> bool:
        """Read more of the file, and tell whether there was any."""
        held = len(self.text) - self.place
        if held > MAX_ROW_BYTES:
            raise DataError(f"the row on line {self.line(self.place)} is {TOO_LARGE}")
        if more := self._file.read(max(_READ_CHARS, held)):
            dropped = max(self.place - _MAX_INDENT, 0)
            self._lines_before = self.line(dropped) - 1
            self.text, self.place = self.text[dropped:] + more, self.place - dropped
        return bool(more)

    def skip_row(self) -> bool:
        """Skip a malformed row if its indentation shows where it ends, and tell whether it did."""
        _, newline, indent = self.text[: self.place][-_MAX_INDENT:].rpartition("\n")
        if indent.strip() or not (newline or self.place == 0):
            return False
        following = re.compile(rf"\n(?={indent}\{{|\s*\]\s*\}}?\s*\Z)")
        while not (found := following.search(self.text, self.place)):
            if not self.grow():
                return False
        self.place = found.end()
        return True


def json_rows(file: TextIO) -> Iterator[bytes | str]:
    """Yield each row's JSON on one line, with its numbers as written, or why it is unreadable."""
    window = _Window(file)
    opening = _WRAPPER.match(window.text) or _ARRAY.match(window.text)
    window.place = opening.end() if opening else 0
    while True:
        if not (start := _ROW_START.search(window.text, window.place)):
            window.place = len(window.text)
            if window.grow():
                continue
            if opening:
                raise DataError("it ends before its list of rows does")
            return
        window.place = start.start()
        if opening and start[0] == "]":
            window.grow()
            if window.text[window.place + 1 :].strip() != ("}" if "{" in opening[0] else ""):
                raise DataError("more follows its list of rows. Save that list alone")
            return
        yield _row(window)


def _row(window: _Window) -> bytes | str:
    while True:
        try:
            end = spelled.raw_decode(window.text, window.place)[1]
        except RecursionError:
            fault = f"the row on line {window.line(window.place)} nests too deeply"
        except json.JSONDecodeError as error:
            is_cut_off = error.msg.startswith("Unterminated") or error.pos >= len(window.text) - 10
            if is_cut_off and window.grow():
                continue
            fault = f"line {window.line(error.pos)} is not JSON: {error.msg.removesuffix(' at')}"
        else:
            row, window.place = window.text[window.place : end], end
            # A line break can't stand inside a JSON string, so these are only layout.
            return row.replace("\n", " ").replace("\r", " ").encode(errors="surrogatepass")
        if not window.skip_row():
            raise DataError(fault)
        return fault
