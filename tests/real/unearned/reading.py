"""Reads an answer into every value that it could fairly be taken for."""

import re
from functools import cache
from typing import NamedTuple

from tests.real.unearned.arithmetic import UnreadableError, evaluate, mp


class Value(NamedTuple):
    """A scalar's parts are its values at the points, a text's its letters, and others' `Value`s."""

    kind: str
    parts: tuple
    brackets: str = ""
    unit: str = ""
    slack: float = 0  # The relative error that a rounded decimal may hide.


_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)(?:\\[,;: ]|\$)|~")
_UNIT = re.compile(r"(.*?\S) *\\text *\{([a-zA-Z. ]+)\}(\^\d|\^\{\d\})?")
_NO_UNIT = re.compile(r"\b(?:[ap]\.?m|hundred|thousand|\w+illion|dozen|[ie])\b", re.IGNORECASE)
_DEGREES = re.compile(r"(.+?)\^ *(?:\\circ|\{\\circ\})")
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_MATRIX = re.compile(r"\\begin\{[pb]matrix\}(.*)\\end\{[pb]matrix\}")
_TEXT = re.compile(r"\\text *\{([a-zA-Z() ]+)\}|([a-zA-Z]{4,})")
_BRACKETED = re.compile(r"(\\\{|[(\[])(.*?)(\\\}|[)\]])")


@cache
def readings(text):
    """All fair readings, or none if the oracle can't read the text."""
    text = _LAYOUT.sub(" ", re.sub(r",\\! *|\{,\}", "", text))
    text = re.sub(r"\\[dt]frac", r"\\frac", text).replace(r"\mbox", r"\text")
    text = " ".join(text.split()).rstrip(".")
    # `100,200` is one number, or two.
    spellings = dict.fromkeys([_THOUSANDS.sub(lambda m: m[0].replace(",", ""), text), text])
    found = []
    for spelling in spellings:
        try:
            found += _read(spelling)
        except UnreadableError:
            continue
    return tuple(found)


def split(text, separator):
    """The pieces between the separators that stand outside all brackets."""
    pieces, depth, start = [], 0, 0
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            raise UnreadableError(text)
        if not depth and text.startswith(separator, place):
            pieces.append(text[start:place].strip())
            start = place + len(separator)
    return [*pieces, text[start:].strip()]


def _read(text):
    if words := _TEXT.fullmatch(text):
        return [Value("text", tuple(re.findall("[a-z]", (words[1] or words[2]).lower())))]
    if matrix := _MATRIX.fullmatch(text):
        cells = [cell for cell in re.split(r"\\\\|&", matrix[1]) if cell.strip()]
        return [Value("matrix", _each(cells))]
    if len(items := split(text, ",")) > 1 or (r"\pm" in text and text[0] not in "(["):
        signed = (item.replace(r"\pm", sign) for item in items for sign in "+-")
        return [Value("set", _each(dict.fromkeys(signed)))]
    for kind, separator in (("equation", "="), ("union", r"\cup")):
        if len(pieces := split(text, separator)) > 1:
            return [Value(kind, _each(pieces))]
    if (inside := _BRACKETED.fullmatch(text)) and inside[1] == r"\{":
        return [Value("set", _each(split(inside[2], ",")))]
    if inside and "," in text:
        return [Value("tuple", _each(split(inside[2], ",")), inside[1] + inside[3])]
    return _quantity(text)


def _each(texts):
    values = [_read(text.strip()) for text in texts]
    if any(len(found) > 1 for found in values):
        raise UnreadableError(texts)
    return tuple(found[0] for found in values)


def _quantity(text):
    unit = ""
    if named := _UNIT.fullmatch(text):
        text, unit = named[1], named[2].strip().lower() + re.sub("[{}]", "", named[3] or "")
        if _NO_UNIT.search(unit):
            raise UnreadableError(unit)
    elif angle := _DEGREES.fullmatch(text):
        text, unit = angle[1], "degrees"
    elif text.endswith(r"\%"):
        text, unit = text.removesuffix(r"\%"), "percent"
    elif text.startswith(r"\$"):
        text, unit = text.removeprefix(r"\$"), "dollars"
    value = Value("scalar", evaluate(text), unit=unit, slack=_slack(text))
    factor = {"percent": mp.mpf(1) / 100, "degrees": mp.pi / 180}.get(unit)
    return [value, scaled(value, factor)] if factor else [value]


def scaled(value, factor):
    return value._replace(parts=tuple(part and part * factor for part in value.parts))


def _slack(text):
    """Half of the last place of a decimal that has three significant digits or more."""
    digits = [int(found.replace(".", "")) for found in re.findall(r"\d*\.\d+", text)]
    return max((0.501 / number for number in digits if number >= 100), default=0)
