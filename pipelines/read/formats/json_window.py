"""Steps through the values of a JSON file, holding only a part of the file in memory."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.values import MAX_DEPTH, spelled

READ_CHARS = 1 << 20

_MAX_INDENT = 40
_LONGEST_NUMBER = 40
_TOKEN = re.compile(r"[^\s,\ufeff]")

Item = tuple[object, str] | str
"""A value with its text, or the reason why it is unreadable."""


class Window:
    """The part of a file that is in memory, and the place in it where the next value starts."""

    def __init__(self, file: TextIO) -> None:
        file.seek(0)
        self._file = file
        self._text = file.read(READ_CHARS)
        self._place = 0
        self._lines_before = 0

    def peek(self) -> str:
        """Move to the next character that is no space or comma, and return it, or "" at the end."""
        while True:
            found = _TOKEN.search(self._text, self._place)
            self._place = found.start() if found else len(self._text)
            # Half of a number would pass for a whole one.
            if len(self._text) - self._place > _LONGEST_NUMBER or not self._grow():
                return found[0] if found else ""

    def values(self) -> Iterator[Item]:
        """Yield the values that follow one another up to the end of the file."""
        while self.peek():
            yield self._item()

    def items(self) -> Iterator[Item]:
        """Yield the items of the list that starts here."""
        self._place += 1
        while (start := self.peek()) != "]":
            if not start:
                raise DataError("it ends before its list of rows does")
            yield self._item()
        self._place += 1

    def members(
        self, above: tuple[str, ...] = ()
    ) -> Iterator[tuple[tuple[str, ...], Iterator[Item]]]:
        """Yield the path of each key in the object that starts here, with any items of its list."""
        self._place += 1
        while self.peek() != "}":
            key = self._value()[0]
            if not isinstance(key, str) or self.peek() != ":":
                raise DataError(f"line {self._line(self._place)} is not JSON: Expecting a key")
            self._place += 1
            start = self.peek()
            items = self.items() if start == "[" else iter(())
            yield (*above, key), items
            if start == "[":
                for _ in items:
                    pass
            elif start == "{" and len(above) < MAX_DEPTH:
                yield from self.members((*above, key))
            else:
                self._value()
        self._place += 1

    def _item(self) -> Item:
        item = self._decoded()
        if isinstance(item, str) and not self._skip_row():
            raise DataError(item)
        return item

    def _value(self) -> tuple[object, str]:
        if isinstance(item := self._decoded(), str):
            raise DataError(item)
        return item

    def _decoded(self) -> Item:
        while True:
            try:
                value, end = spelled.raw_decode(self._text, self._place)
            except RecursionError:
                return f"the row on line {self._line(self._place)} nests too deeply"
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - 10
                if not (is_cut and self._grow()):
                    cause = error.msg.removesuffix(" at")
                    return f"line {self._line(error.pos)} is not JSON: {cause}"
            else:
                text, self._place = self._text[self._place : end], end
                return value, text

    def _line(self, place: int) -> int:
        return self._lines_before + self._text.count("\n", 0, place) + 1

    def _grow(self) -> bool:
        """Read more of the file, and tell whether there was any."""
        held = len(self._text) - self._place
        if held > MAX_ROW_BYTES:
            raise DataError(f"the row on line {self._line(self._place)} is {TOO_LARGE}")
        if more := self._file.read(max(READ_CHARS, held)):
            dropped = max(self._place - _MAX_INDENT, 0)
            self._lines_before = self._line(dropped) - 1
            self._text, self._place = self._text[dropped:] + more, self._place - dropped
        return bool(more)

    def _skip_row(self) -> bool:
        """Skip a malformed row if its indentation shows where it ends, and tell whether it did."""
        before = self._text[max(self._place - _MAX_INDENT, 0) : self._place]
        _, newline, indent = before.rpartition("\n")
        if indent.strip() or not (newline or self._place == 0):
            return False
        list_end = rf"[ \t]{{0,{max(len(indent) - 1, 0)}}}\]|\s*\]\s*\}}?\s*\Z"
        following = re.compile(rf"\n(?={indent}\{{|{list_end})")
        while not (found := following.search(self._text, self._place)):
            if not self._grow():
                return False
        self._place = found.end()
        return True
