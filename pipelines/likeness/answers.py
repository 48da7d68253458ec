"""Gives answers one spelling, and tells those that unrelated problems often share."""

import json
import re
from contextlib import suppress
from fractions import Fraction

# A variable's name, a box, a unit or a sign of degrees or dollars may surround the value.
_AROUND = re.compile(
    r"^\W*[a-zA-Z]\s*=|\\(?:boxed|left|right|[!,; $%])|\^\{?\\circ\}?|[$°%]|\.\s*$"
    r"|(?<=[0-9}])\s*\\(?:text|mathrm)\s*\{[a-zA-Z ~]*\}|(?<=[0-9]),(?=[0-9]{3}\b)|\{,\}"
)
_FRACTION = re.compile(r"\\[dt]?frac\s*(?:\{(-?[0-9]+)\}|([0-9]))\s*(?:\{([0-9]+)\}|([0-9]))")
_NUMBER = re.compile(r"([+-]?)\s*(?:([0-9]+)\s+(?=[0-9]+/))?([0-9]*\.?[0-9]+(?:/[0-9]+)?)")
_PLAIN = re.compile(r"[1-9][0-9]*")
_COMMON = re.compile(r"-?[0-9]|1[02]|100|1/[234]|[a-z]|yes|no|true|false|none")


def value_of(truth: str) -> str | None:
    r"""The answer in lowest terms, if it is a number such as `\frac12` or `[".5"]`."""
    if _PLAIN.fullmatch(truth):
        return truth
    text = _AROUND.sub("", _only_item(truth))
    text = _FRACTION.sub(lambda part: f" {part[1] or part[2]}/{part[3] or part[4]}", text)
    with suppress(ValueError, ZeroDivisionError):
        if number := _NUMBER.fullmatch(text.strip("{} ")):
            size = int(number[2] or 0) + Fraction(number[3])
            return str(-size if number[1] == "-" else size)
    return None


def is_common(answer: str) -> bool:
    """Tell whether it is a letter, a small or round number, or a word such as `yes`."""
    return _COMMON.fullmatch(answer) is not None


def _only_item(truth: str) -> str:
    """Unpack a list of one, and the `target` of an object, as verl's files write it."""
    with suppress(ValueError, RecursionError):
        value = json.loads(truth, parse_int=str, parse_float=str)
        value = value.get("target") if isinstance(value, dict) else value
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        return value if isinstance(value, str) else truth
    return truth.removeprefix("['").removesuffix("']")
