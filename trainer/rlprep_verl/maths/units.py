"""Units, by pint, and the nouns that a count may name."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

import pint

from rlprep_verl.notation.wording import changes_the_value

_REGISTRY: Any = pint.UnitRegistry(non_int_type=Fraction, on_redefinition="ignore")
for _definition in (
    "dollar = [dollar] = USD = buck",
    "cent = dollar / 100",
    "euro = [euro] = EUR",
    "sterling = [sterling] = GBP",
    "yuan = [yuan] = CNY = yen = 元",
    "rupee = [rupee] = INR",
    "unit = [unit]",
    "@alias meter = 米",
    "@alias gram = gm = 克",
    "@alias degree = 度",
    "厘- = 1e-2",
    "毫- = 1e-3",
    "千- = 1e3",
):
    _REGISTRY.define(_definition)

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\^\\circ ?([CF])\b|[Dd]egrees? ([CF])(?:elsius|ahrenheit)?\b", r"deg\1\2"),
        (r"\^\\circ", " degree "),
        (r"%|per ?cent\b", " percent "),
        (r"\\mu ?", "u"),
        (r"\\Omega", "ohm"),
        (r"\\cdot|\\times|(?<=[a-z])\.(?= |$)", " "),
        (r"\b(?:each|an?)(?= (?:second|minute|hour|day|week|month|year))", "per"),
        (r"平方(\w+)", r"\1^2"),
        (r"立方(\w+)", r"\1^3"),
        ("公里", "km"),
        ("公斤", "kg"),
        (r"\$", "dollar "),
        ("€", "euro "),
        ("£", "sterling "),
        ("¥", "yuan "),
        ("₹", "rupee "),
    )
]
# pint's parser does arithmetic, so it is given only names, small powers and slashes.
_UNIT_TEXT = re.compile(r"(?:[^\W\d_]+(?: ?\^-?[1-9])?[ /]*)+")
_PLURAL = re.compile(r"[a-z]{2,}[^s]s|people|children|(?:wo)?men|fish|sheep|teeth|mice|geese")
_ORDINAL = re.compile(r"\^?(?:st|nd|rd|th)\b")
_NOT_UNITS = "a as at in"  # pint would take these words for units.
_DIMENSIONLESS = ("percent", "degree", "radian")


def conversions(expected: str, given: str, question: str) -> list[Fraction]:
    """What the answer's value may be multiplied by, to compare it with the reference's.

    The arguments are the words after each value. One side may leave them off, if they are shown
    to be a unit or the name of what is counted. Two units must have the same dimensions.
    """
    expected, given = _spelled(expected), _spelled(given)
    if expected == given:
        return [Fraction(1)]
    if any(changes_the_value("", words, question) for words in (expected, given)):
        return []
    if not given:
        return [Fraction(1)]
    if not expected:
        return [Fraction(1)] if _unit(given) or _is_counted(given, question) else []
    ours, theirs = _unit(expected), _unit(given)
    if ours is None or theirs is None:
        shorter, longer = sorted((expected, given), key=lambda words: len(_stems(words)))
        # `5 m tall` only describes `5 m`, but an added unit makes it another quantity.
        added = [
            word for word in longer.split() if not _stems(word) <= _stems(f"{shorter} {_NOT_UNITS}")
        ]
        adds_a_unit = _unit(shorter) is not None and any(_unit(word) is not None for word in added)
        return [Fraction(1)] if _stems(shorter) <= _stems(longer) and not adds_a_unit else []
    if ours == theirs:
        return [Fraction(1)]
    # pint finds no dimension in an angle or a share, and converts temperatures by an offset.
    if ours.dimensionality != theirs.dimensionality or ours.dimensionless:
        return []
    zero, one = (_REGISTRY.Quantity(Fraction(n), theirs).to(ours).magnitude for n in (0, 1))
    return [] if zero else [Fraction(one)]


def dimensionless_unit(words: str) -> str | None:
    """`degree`, `radian` or `percent`, if the words are that."""
    unit = _unit(_spelled(words)) if words else None
    return next((name for name in _DIMENSIONLESS if unit is not None and unit == _unit(name)), None)


def _spelled(words: str) -> str:
    for pattern, replacement in _SPELLINGS:
        words = pattern.sub(replacement, words)
    return " ".join(_ORDINAL.sub("", words.strip(), count=1).strip(" ().,").split())


@lru_cache(maxsize=1024)
def _unit(words: str) -> Any:
    if len(words) < 100 and _UNIT_TEXT.fullmatch(words):
        for spelling in words, words.lower():
            try:
                return _REGISTRY.parse_units(spelling.replace(" per ", "/"))
            except Exception:  # Its parser raises many kinds on words that are no unit.
                continue
    return None


def _is_counted(words: str, question: str) -> bool:
    """A plural noun, a measure word of Chinese, or words that the question uses."""
    if re.search(r"[0-9\\]|^\w$", words.encode("ascii", "ignore").decode()):
        return False
    head = re.split(r" (?:of|per|in|for|on|left|total|each)\b", words.lower())[0].split()[-1]
    if _PLURAL.fullmatch(head) or re.fullmatch("[\u4e00-\u9fff]{1,2}", words):
        return True
    return set() < _stems(head) <= _stems(question)


def _stems(text: str) -> set[str]:
    words = re.findall(r"[\u4e00-\u9fff]|\^?-?\w+", text.lower())
    return {re.sub("(?:ies|y|e?s|e)$", "", word) or word for word in words}
