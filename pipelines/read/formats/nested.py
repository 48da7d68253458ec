"""Follows the parts of a dotted column name into a value: fields by name, items by position."""

import re
from collections.abc import Mapping

from rlprep.pipelines.read.formats.values import parsed_list

_POSITION = re.compile(r"-?[0-9]{1,9}")


def position(part: str) -> int | None:
    """Return the list position that a part names. The first is 0, and the last is -1."""
    return int(part) if _POSITION.fullmatch(part) else None


def value_at(value: object, path: tuple[str, ...], name: str) -> object:
    """Return what `path` reaches, or None. Raise ValueError for a position in what is no list."""
    for part in path:
        if isinstance(value, Mapping):
            value = value.get(part)
        elif value is None or value == "" or (place := position(part)) is None:
            return None
        else:
            # A table's cell can hold a list only as text.
            items = parsed_list(value) if isinstance(value, str) else value
            if not isinstance(items, list | tuple):
                raise ValueError(f"{name!r} takes an item of something that is not a list")
            value = items[place] if -len(items) <= place < len(items) else None
    return value
