"""Writes a spreadsheet's number as its cell shows it, but without rounding or decoration.

Percent signs, words and zeros in front change what a cell says, so they are kept. Thousands
separators, currency signs, colours, alignment and an accountant's brackets don't, and are dropped.
"""

import operator
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|e[+-][0#]+)|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLAIN = re.compile(r"0+(\.0+)?")
_DIGITS = ("0", "#", "?")
_FRACTION = "a decimal shown as a fraction"


@dataclass(frozen=True)
class _Section:
    """A format has one section for all numbers, or several that a number's sign chooses from."""

    condition: tuple[str, Decimal] | None
    before: str
    whole: tuple[str, ...]
    """The places for digits before the point, and any texts between them, each after a quote."""
    decimals: int
    after: str
    has_digits: bool
    has_sign: bool
    percents: int
    doubt: str | None

    @property
    def words(self) -> tuple[str, str]:
        return self.before, self.after


def doubt_about(number: Decimal, number_format: str) -> str | None:
    """Say how the cell shows another number than it holds, if it does."""
    doubt = _section(number, number_format).doubt
    return None if not number or (doubt == _FRACTION and number == int(number)) else doubt


def as_shown(number: Decimal, number_format: str) -> str:
    section = _section(number, number_format)
    has_words = any(section.words)
    if not section.has_digits and has_words:
        return section.before
    says_more = has_words or len(section.whole) > 1 or _PLAIN.fullmatch(number_format)
    if section.doubt or not (says_more and section.has_digits):
        return f"{number.normalize() + 0:f}"
    whole, _, fraction = f"{abs(number).scaleb(2 * section.percents).normalize():f}".partition(".")
    fraction = fraction.ljust(section.decimals, "0")
    # Other words may stand for the sign, as in `0"°N";0"°S"`.
    is_signed = section.has_sign or section.words == _sections(number_format)[0].words
    sign, point = "-" if number < 0 and is_signed else "", "." if fraction else ""
    return f"{sign}{section.before}{_filled(section.whole, whole)}{point}{fraction}{section.after}"


def _filled(places: tuple[str, ...], digits: str) -> str:
    shown = ""
    for place in reversed(places):
        if place in _DIGITS:
            shown, digits = (digits[-1:] or place.strip("#?")) + shown, digits[:-1]
        else:
            shown = place[1:] + shown
    return digits + shown


def _section(number: Decimal, number_format: str) -> _Section:
    sections = _sections(number_format)
    if any(section.condition for section in sections):
        for section in sections:
            if not (rule := section.condition) or _COMPARE[rule[0]](number, rule[1]):
                return section
        return _parsed(["General"])
    place = 1 if number < 0 else 2 if number == 0 else 0
    return sections[place if place < len(sections) else 0]


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [_parsed(tokens) for tokens in sections[:3]]


def _parsed(tokens: list[str]) -> _Section:
    rule = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    tokens = ["#" if t.lower() in ("general", "@") else t for t in tokens if t[0] not in "[_*"]
    tokens = [token for token in tokens if not re.fullmatch(r"[eE][+-][0#]+", token)]
    places = [place for place, token in enumerate(tokens) if token in (*_DIGITS, ".")]
    start, stop = (places[0], places[-1] + 1) if places else (len(tokens), len(tokens))
    number = tokens[start:stop]
    point = number.index(".") if "." in number else len(number)
    whole = [t if t in _DIGITS else f'"{_text([t])}' for t in number[:point] if t != ","]
    before, after = _text(tokens[:start]), _text(tokens[stop:])
    doubt = None
    if "/" in number or tokens[stop : stop + 1] == ["/"]:
        doubt = _FRACTION
    elif "," in (tokens[stop : stop + 1] + number[:point][-1:]):
        doubt = "a number shown in thousands or millions"
    # Spaces between groups of three digits are thousands separators, written by hand.
    if whole[:1] != ["0"] and all(t in _DIGITS or not t[1:].strip() for t in whole):
        whole = ["0"] * whole.count("0")
    is_template = any(t not in _DIGITS for t in whole)
    return _Section(
        condition=(rule[1], Decimal(rule[2])) if rule else None,
        before=before.lstrip() if is_template else _undecorated(before).lstrip(),
        whole=tuple(whole),
        decimals=number[point:].count("0"),
        after=_undecorated(after).rstrip(),
        has_digits=any(token in _DIGITS for token in number),
        has_sign=any(mark in before + after for mark in "-\u2212("),
        percents=tokens.count("%"),
        doubt=doubt,
    )


def _text(tokens: list[str]) -> str:
    return "".join(t[1:-1] if t[0] == '"' else t[-1] for t in tokens)


def _undecorated(text: str) -> str:
    """Return the text around a number, unless it is only a sign, brackets or a currency sign."""
    if any(unicodedata.category(mark) == "Sc" for mark in text):
        return ""
    bare = text.strip("+-\u2212")
    return bare if "(" in bare and ")" in bare else bare.strip("()+-\u2212")
