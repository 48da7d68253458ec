"""Reads JSON other than JSON Lines: a list, a list inside an object, or multi-line objects."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

from rlprep.pipelines.errors import DataError, suggestion
from rlprep.pipelines.read.formats.columns import missing_from
from rlprep.pipelines.read.formats.json_window import READ_CHARS, Item, Window
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.source import Columns

_LINES_TRIED = 5
_ADJACENT_ROWS = re.compile(r"(?m)^\{.*\}\r?\n\{")
_TURN_KEYS = ({"role", "content"}, {"from", "value"})
_MORE_FOLLOWS = "more follows its list of rows. Save that list alone"


def json_rows(text: TextIO, reading: ReadOptions, suffix: str) -> Iterator[bytes | str] | None:
    """Give each row's JSON on one line, or why it is unreadable. Return None for JSON Lines."""
    head = text.read(READ_CHARS).lstrip("\ufeff")
    start = head.lstrip()[:1]
    if reading.field:
        if start != "{":
            raise DataError(
                f"it is not a JSON object, so it has no key {reading.field!r} for 'field'"
            )
        return _on_lines(_rows_under(text, _named_list(_survey(text), reading.field)))
    if _ADJACENT_ROWS.search(head) and not head.startswith(("{\n", "{\r")):
        return None  # The first line doesn't decide, because it may be malformed.
    if start == "[":
        # A first line that is a whole list is a bad row, if objects follow it.
        return None if re.match(r"\s*[^\n]*\]\s*\n\{", head) else _on_lines(_listed_rows(text))
    if start == "{" and (key := _found_list(_survey(text), reading.columns, suffix)) is not None:
        return _on_lines(_rows_under(text, key))
    lines = [line.strip() for line in re.split("[\r\n]+", head) if line.strip()]
    leading = lines[:-1][:_LINES_TRIED]
    has_commas = bool(leading) and all(line.endswith("},") for line in leading)
    return _on_lines(Window(text).values()) if lines[:1] == ["{"] or has_commas else None


@dataclass
class _Survey:
    """What the first object of a file holds."""

    keys: list[str] = field(default_factory=list)
    lists: dict[str, set[str]] = field(default_factory=dict)
    """The keys of the objects in each list that has some, by the list's dotted path."""
    fault: str | None = None
    """Why the file is not one sound object."""


def _survey(text: TextIO) -> _Survey:
    survey, window = _Survey(), Window(text)
    window.peek()
    try:
        for path, items in window.members():
            if len(path) == 1:
                survey.keys.append(path[0])
            name = ".".join(path)
            for item in items:
                if not isinstance(item, str) and isinstance(item[0], dict):
                    survey.lists.setdefault(name, set()).update(item[0])
        survey.fault = _MORE_FOLLOWS if window.peek() else None
    except DataError as error:
        survey.fault = str(error)
    return survey


def _named_list(survey: _Survey, name: str) -> str:
    if survey.fault:
        raise DataError(survey.fault)
    if name not in survey.lists:
        raise DataError(
            f"it has no list of objects under {name!r}, which the key 'field' names."
            f"{suggestion(name, survey.lists)} Its lists are: {_listed(survey.lists) or 'none'}"
        )
    return name


def _found_list(survey: _Survey, columns: Columns, suffix: str) -> str | None:
    """Return the path of the one list that holds the rows, or None if the object is a row."""
    may_be_lines = suffix in (".jsonl", ".ndjson") or survey.fault == _MORE_FOLLOWS
    if missing_from([], columns):
        fitting = [name for name, keys in survey.lists.items() if not missing_from(keys, columns)]
        if not missing_from(set(survey.keys), columns):
            if fitting and not (may_be_lines or survey.fault):
                raise DataError(
                    f"both the whole object and the list under {_listed(fitting)} have the "
                    "columns. Name the list with the key 'field', or put the object in a list"
                )
            return None
        if not (fitting or may_be_lines or survey.fault):
            fitting = _tables(survey)  # Reading one of these will name the missing column.
    elif may_be_lines and (survey.fault or len(survey.keys) > 1):
        return None
    else:
        fitting = _tables(survey)
    if fitting and survey.fault:
        if survey.fault == _MORE_FOLLOWS and len(survey.keys) > 1:
            return None
        raise DataError(survey.fault)
    if len(fitting) > 1:
        raise DataError(
            f"it has several lists of rows: {_listed(fitting)}. Choose one with the key 'field'"
        )
    return fitting[0] if fitting else None


def _tables(survey: _Survey) -> list[str]:
    """Return the lists of objects, except dialogues, which are a part of one row."""
    return [
        name for name, keys in survey.lists.items() if not any(keys == turn for turn in _TURN_KEYS)
    ]


def _listed(names: Collection[str]) -> str:
    return ", ".join(name[:60] for name in list(names)[:20]) + (", ..." if len(names) > 20 else "")


def _listed_rows(text: TextIO) -> Iterator[Item]:
    window = Window(text)
    window.peek()
    yield from map(_as_object, window.items())
    if window.peek():
        raise DataError(_MORE_FOLLOWS)


def _as_object(item: Item) -> Item:
    """A row that is a bare dialogue gets the one column `turns`, so that a recipe can name it."""
    if isinstance(item, str) or not isinstance(turns := item[0], list):
        return item
    is_dialogue = turns and all(isinstance(t, dict) and {"role", "from"} & t.keys() for t in turns)
    return ({"turns": turns}, f'{{"turns":{item[1]}}}') if is_dialogue else item


def _rows_under(text: TextIO, name: str) -> Iterator[Item]:
    window = Window(text)
    window.peek()
    for path, items in window.members():
        if ".".join(path) == name:
            yield from items


def _on_lines(items: Iterable[Item]) -> Iterator[bytes | str]:
    for item in items:
        if isinstance(item, str):
            yield item
        else:
            # A line break can't stand inside a JSON string, so these are only layout.
            yield item[1].replace("\n", " ").replace("\r", " ").encode(errors="surrogatepass")
