"""Says when two answers surely differ. In any doubt, it says that they don't.

It imports nothing from the scorers, nor the libraries with which they read and compare LaTeX.
"""

import re
import unicodedata
from itertools import pairwise, product

from tests.real.unearned.arithmetic import mp
from tests.real.unearned.reading import readings, scaled

# Each line holds the spellings of one unit.
_UNITS = (
    "cm|centimeters?",
    "m|meters?",
    "km|kilometers?",
    "inch|inches",
    "foot|feet",
    "miles?",
    "seconds?",
    "min|minutes?",
    "hours?",
    "days?",
    "gm|grams?",
    "pounds?",
    "dollars?",
    "cents?",
    "degrees?",
    "radians?",
    "percent",
)
_NOISE = mp.mpf(10) ** -60
_NUMBER_WORD = re.compile("zero|one|two|three|four|five|six|seven|eight|nine|ten|twe|inf|half")
# The kinds that can be other ways to write each other, in the same order.
_ORDERED = {"tuple", "matrix"}


def differ(first, second, *, units=True):
    """Whether two mathematical answers differ in every reading. Units can be left aside."""
    pairs = list(product(readings(first), readings(second)))
    if not units:
        pairs = [(a._replace(unit=""), b._replace(unit="")) for a, b in pairs]
    elif pairs and _other_unit(*pairs[0]):
        return True
    return bool(pairs) and all(_differ(a, b) for a, b in pairs)


def a_sign_explains(response, first, second):
    """Whether the response's percent or degree sign, read or left off, gives both values."""
    factors = [100] * ("%" in response) + [180 / mp.pi] * ("circ" in response)
    return any(
        not _differ(scaled(a, factor), b) or not _differ(a, scaled(b, factor))
        for a, b, factor in product(readings(first), readings(second), factors)
        if a.kind == b.kind == "scalar"
    )


def phrases_differ(first, second):
    """Whether two phrases differ in more than case, accents, articles and punctuation."""
    return _letters(first) != _letters(second)


def _letters(phrase):
    phrase = unicodedata.normalize("NFKD", phrase).casefold().strip()
    sign = "-" if re.match(r"[-\u2212]\d", phrase) else ""
    return sign + "".join(filter(str.isalnum, re.sub(r"\b(?:an?|the)\b", "", phrase)))


def _unit(text):
    """A known unit's place in the table, and its power."""
    name, _, power = re.sub(r"^square (.*)", r"\1^2", text).partition("^")
    known = (n for n, spellings in enumerate(_UNITS) if re.fullmatch(spellings, name))
    return next(((n, power or "1") for n in known), None)


def _other_unit(a, b):
    units = _unit(a.unit), _unit(b.unit)
    return all(units) and units[0] != units[1] and a.parts == b.parts and any(a.parts)


def _differ(a, b):
    kinds = {a.kind, b.kind}
    if kinds == {"scalar"}:
        may_convert = a.unit and b.unit and a.unit != b.unit
        return not may_convert and any(_apart(x, y, max(a.slack, b.slack)) for x, y in _at(a, b))
    if kinds == {"equation"}:
        return _equations_differ(a, b)
    if "equation" in kinds:  # `x = 3` may stand for 3.
        equation, other = (a, b) if a.kind == "equation" else (b, a)
        return all(_differ(side, other) for side in equation.parts)
    if "text" in kinds:
        text, other = (a, b) if a.kind == "text" else (b, a)
        if other.kind == "text":
            return text.parts != other.parts
        is_constant = other.kind == "scalar" and len(other.parts) == 1
        return is_constant and len(text.parts) > 2 and not _NUMBER_WORD.search("".join(text.parts))
    if "union" in kinds and "scalar" not in kinds:
        return _regions_differ(a, b)
    if kinds <= _ORDERED:
        if len(a.parts) != len(b.parts) or any(map(_differ, a.parts, b.parts)):
            return True
        return kinds == {"tuple"} and len(a.parts) == 2 and _regions_differ(a, b)
    # A set has no order, and may be a tuple with its brackets left off.
    left, right = ([value] if value.kind == "scalar" else value.parts for value in (a, b))
    return any(
        all(_differ(item, other) for other in others)
        for items, others in ((left, right), (right, left))
        for item in items
    )


def _at(*values):
    """The scalars' values side by side, at the points where all are defined."""
    count = max(len(value.parts) for value in values)
    columns = [value.parts * (count // len(value.parts)) for value in values]
    return [row for row in zip(*columns, strict=True) if all(x is not None for x in row)]


def _apart(x, y, slack=0):
    if mp.isinf(x) or mp.isinf(y):
        return x != y
    return abs(x - y) > (slack + _NOISE) * max(abs(x), abs(y)) + _NOISE


def _equations_differ(a, b):
    """They do unless one is a multiple of the other, or both give one value to some name."""
    sides = (*a.parts, *b.parts)
    if len(sides) != 4 or any(side.kind != "scalar" or side.slack for side in sides):
        return False
    if not _differ(sides[1], sides[3]) and any(sides[1].parts):
        return False
    ratios = [(p - q) / (r - s) for p, q, r, s in _at(*sides) if _apart(r, s)]
    return any(_apart(x, y) for x, y in pairwise(ratios))


def _regions_differ(a, b):
    """Whether some real number is in only one of two intervals or unions."""
    regions = [_intervals(value) for value in (a, b)]
    if None in regions:
        return False
    ends = sorted({end for region in regions for low, high, _ in region for end in (low, high)})
    finite = [end for end in ends if mp.isfinite(end)] or [0]
    between = [(x + y) / 2 for x, y in pairwise([finite[0] - 2, *finite, finite[-1] + 2])]
    return any(_holds(regions[0], x) != _holds(regions[1], x) for x in finite + between)


def _intervals(value):
    intervals = []
    for piece in value.parts if value.kind == "union" else [value]:
        if piece.kind != "tuple" or len(piece.parts) != 2:
            return None
        if any(end.kind != "scalar" or len(end.parts) > 1 or end.slack for end in piece.parts):
            return None
        low, high = (end.parts[0] for end in piece.parts)
        if mp.im(low) or mp.im(high):
            return None
        intervals.append((float(mp.re(low)), float(mp.re(high)), piece.brackets))
    return intervals


def _holds(intervals, x):
    return any(
        low < x < high or (x == low and ends[0] == "[") or (x == high and ends[1] == "]")
        for low, high, ends in intervals
    )
