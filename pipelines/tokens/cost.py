"""Estimates, in steps, what one operation of a chat template will cost, before it is carried out.

A step is about a microsecond of work, or a few dozen bytes of memory.
"""

import re
from collections.abc import Collection, ItemsView, KeysView, Sequence, ValuesView
from typing import Any

from jinja2.utils import Namespace

CHARS_PER_STEP = 32
_BITS_PER_STEP = 256
_COLLECTIONS = (dict, list, tuple, range, set, ItemsView, KeysView, ValuesView)

_PADDERS = {"center", "ljust", "rjust", "zfill", "to_bytes", "batch", "slice", "round"}
_FORMATTERS = {"%", "format", "format_map", "_strftime_now"}
_FOR_EACH_ITEM = {"translate", "wordwrap", "urlize", "sum"}
GROWERS = frozenset(
    {"*", "**", "replace", "join", "indent", "expandtabs", "tojson", "generate_lorem_ipsum"}
    | _PADDERS
    | _FORMATTERS
    | _FOR_EACH_ITEM
)
"""The operators, filters and methods whose result can be far larger than their arguments."""

# These find the part of a field that holds its width, as in `%5.2f` and `{:>5}`.
_PERCENT_SPEC = re.compile(r"%(?:\([^()%]*\))?([-+ #_^\d.*]*)")
_BRACE_SPEC = re.compile(r"\{[^{}:]*(?::([^{}]*\{?))?")
_DIGITS_OF_A_WIDTH = 18


def size(value: object, most: float) -> int:
    """The steps that reading all of a value takes. Counting stops once they are over `most`."""
    steps, waiting = 0, [value]
    while waiting and steps <= most:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            steps += len(item) // CHARS_PER_STEP
        elif isinstance(item, int):
            steps += _of_bits(item.bit_length())
        elif isinstance(item, Namespace):
            waiting.append(item._Namespace__attrs)
        elif isinstance(item, _COLLECTIONS):
            steps += len(item)
            waiting += item
            if isinstance(item, dict):
                waiting += item.values()
    return steps


def growth(name: str, value: Any, args: Sequence[Any], most: float) -> int:
    """The steps that one of `GROWERS` may add to a value, given its other arguments."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    text = value if isinstance(value, str) else ""
    width = sum(map(_width, args))
    match name, value, args:
        case "**", int(), [int(power)]:
            return _of_bits((abs(value) - 1).bit_length() * max(power, 0)) if value else 0
        case ("*", int(times), [items]) | ("*", items, [int(times)]) if isinstance(items, Sequence):
            is_text = isinstance(items, str | bytes)
            each = len(items) if is_text else size(items, most) * CHARS_PER_STEP
            return each * max(times, 0) // CHARS_PER_STEP
        case "replace", _, [old, new, *_]:
            found = str(value).count(old) if isinstance(old, str) else len(str(value))
            return (found + 1) * max(len(str(old)), len(str(new))) // CHARS_PER_STEP
        case "join", _, _:
            parts = [each for each in (value, *args) if isinstance(each, Collection)]
            return len(parts[0]) * len(parts[1]) // CHARS_PER_STEP if len(parts) > 1 else 0
        case "indent" | "expandtabs", _, _:
            return (len(text.splitlines()) + text.count("\t") + 1) * width // CHARS_PER_STEP
        case "tojson", _, _:
            return size(value, most) * width
        case "generate_lorem_ipsum", _, _:
            return (width + _width(value) + 100) ** 2
    if name in _FORMATTERS:
        return _formatted(text, args, most)
    if name in _FOR_EACH_ITEM and isinstance(value, Collection):
        return len(value) * (size(args, most) + (size(value, most) if name == "sum" else 0))
    return width if name in _PADDERS else 0


def _formatted(pattern: str, args: Sequence[Any], most: float) -> int:
    """Each field may print all the arguments, in a width that the pattern or an argument gives."""
    specs = _PERCENT_SPEC.findall(pattern) + _BRACE_SPEC.findall(pattern)
    steps = len(specs) * size(args, most)
    widths = " ".join(specs)
    if steps <= most and ("*" in widths or "{" in widths):
        widths += repr(args)
    largest = max((int(n[:_DIGITS_OF_A_WIDTH]) for n in re.findall(r"[1-9]\d*", widths)), default=0)
    return steps + len(specs) * largest // CHARS_PER_STEP


def _width(value: object) -> int:
    if isinstance(value, list | tuple):
        return sum(len(each) for each in value if isinstance(each, str))
    return abs(value) if isinstance(value, int) else len(value) if isinstance(value, str) else 0


def _of_bits(bits: int) -> int:
    """Dividing and printing a large number take quadratic time."""
    return (bits // _BITS_PER_STEP) ** 2
