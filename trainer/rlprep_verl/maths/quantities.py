"""Single answers that are more than a formula: words, ratios, and values with a unit."""

import re
from fractions import Fraction
from typing import NamedTuple

from flint import acb, fmpq

from rlprep_verl.maths.formula import Call, Formula, call
from rlprep_verl.maths.parser import FUNCTION, parse
from rlprep_verl.maths.units import conversions, dimensionless_unit
from rlprep_verl.maths.values import number, same_value
from rlprep_verl.notation.brackets import split
from rlprep_verl.notation.numerals import SURE_DIGITS, has_endless_decimals, rounding_range
from rlprep_verl.notation.wording import scaled_by, words_of

# Problem setters round their answers to fewer digits than we ask of a response.
_REFERENCE_DIGITS = 3
_FACTORS: dict[str | None, Formula] = {
    "degree": call("/", Call("pi"), Fraction(180)),
    "percent": Fraction(1, 100),
}

# Where a unit begins: `\text{ cm}^2`, `^\circ`, `%`, or bare, as in `3rd`, `5 apples` and `5km`.
_UNIT_START = re.compile(
    rf"(?:(?<=[0-9}})!])|(?<=pi))(?: ?(?:\\mu ?)?\^?\{{?\\text\{{(?!{FUNCTION})| ?\^\\circ| ?%"
    rf"| ?\\Omega| (?!{FUNCTION})[a-zA-Z][a-z]{{2,}}|(?:st|nd|rd|th)\b"
    r"| ?(?:[ckm]m|kg|ft|m/s)\b| (?:m[glL]|lb|oz|mi|in|hr|Hz|[MG]B)\b| ?[^\x00-\x7f])"
)
_ONE_LETTER_UNIT = re.compile(r"(?<=[0-9}]) ?[A-Za-z](?:\^[23])?$")
_UNIT_POWER = re.compile(r"\^\{?-?[1-9]\}?")
_CURRENCY = re.compile(r"(-?)([$€£¥₹])(.+)")
# `101_2`, with or without its base.
_IN_A_BASE = re.compile(r"\(?(-?[0-9A-F][0-9A-F.]*)\)?(?:_\{?([0-9]+)\}?)?")
_SPEAKS_OF_A_BASE = re.compile(r"base|binary|ternary|octal|hexadecimal|进制|[0-9]_", re.I)
_TIME = re.compile(r"(?:\\text\{)?[0-9]{1,2} ?: ?[0-5][0-9](?![0-9])")
# Words are compared as text. Read as a product of letters, a word would equal its anagrams.
_WORDS = re.compile(
    rf"\\text\{{[^{{}}]*\}}|[A-Z]{{2,}}"
    rf"|(?!pi$|{FUNCTION}[ a-z]{{1,2}}$)(?:[A-Za-z]{{5,}}|[A-Za-z]+[aeiouy][a-z]*"
    r"|[eiouEIOU][a-z]{2,})(?: [A-Za-z]+)*"
)
_PRODUCT_OF_LETTERS = re.compile(
    r"(?![A-Z]+$|[bm]y$)(?:[a-d]{3,4}|[^aeiou\\]{2,4}|[^aeiou\\]* [^aeiou]*)"
)


class _Quantity(NamedTuple):
    value: str
    unit: str = ""
    scale: int = 1


def same_quantity(reference: str, answer: str, question: str) -> bool:
    """Raises `UnreadableError` if either is no quantity."""
    if any(_is_text(text) for text in (reference, answer)):
        return _spelling(reference) == _spelling(answer)
    ours, theirs = (_IN_A_BASE.fullmatch(text) for text in (reference, answer))
    if ours and theirs and (ours[2] or theirs[2]) and re.search("[0-9]", ours[1]):
        # A base may be left off. It may be added only if the question speaks of one.
        may_add = theirs[2] == "10" or not question or _SPEAKS_OF_A_BASE.search(question)
        is_same_base = theirs[2] in (None, ours[2]) or bool(not ours[2] and may_add)
        return ours[1] == theirs[1] and is_same_base
    expected, given = _quantity(reference, question), _quantity(answer, question)
    if bool(expected.unit) != bool(given.unit):  # Beside `5 \text{ m}`, the `m` of `5 m` is a unit.
        expected, given = _with_letter_as_unit(expected), _with_letter_as_unit(given)
    terms = split(expected.value, ":"), split(given.value, ":")
    if max(map(len, terms)) > 2:
        ratios = [[call("/", parse(term), parse(each[0])) for term in each[1:]] for each in terms]
        is_alike = len(ratios[0]) == len(ratios[1]) and expected[1:] == given[1:]
        return is_alike and all(map(same_value, *ratios))
    factors: list[Formula] = [*conversions(expected.unit, given.unit, question)]
    # A degree or percent sign that only one side has may also have been converted.
    signs = dimensionless_unit(expected.unit), dimensionless_unit(given.unit)
    for sign, other, unit, power in (*signs, given.unit, -1), (*signs[::-1], expected.unit, 1):
        if sign in _FACTORS and (not unit or (sign, other) == ("degree", "radian")):
            factors.append(call("^", _FACTORS[sign], Fraction(power)))
    scale = Fraction(given.scale, expected.scale)
    return any(
        _same_number(expected.value, given.value, call("*", factor, scale)) for factor in factors
    )


def _same_number(reference: str, answer: str, factor: Formula) -> bool:
    """Whether the reference is the answer times the factor, or one is the other rounded."""
    expected, given = _formula(reference), _formula(answer)
    is_scaled = number(factor) != 1
    if same_value(expected, scaled := call("*", given, factor) if is_scaled else given):
        return True
    if _rounds_to(scaled, reference, _REFERENCE_DIGITS):
        return True
    return _rounds_to(call("/", expected, factor), answer, SURE_DIGITS)


def _formula(text: str) -> Formula:
    """`a+b : c` is a ratio of two sums."""
    terms = [parse(term) for term in split(text, ":")]
    return call("/", *terms) if len(terms) > 1 else terms[0]


def _rounds_to(formula: Formula, decimal: str, least_digits: int) -> bool:
    """A value whose decimals end would have been written out, so it is never taken as rounded."""
    if not (ends := rounding_range(decimal, least_digits)) or (value := number(formula)) is None:
        return False
    low, high = (fmpq(*end.as_integer_ratio()) for end in ends)
    if isinstance(value, fmpq):
        return has_endless_decimals(Fraction(1, int(value.q))) and bool(low < value < high)
    return bool(acb(value).imag.is_zero() and low < value.real < high)


def _is_text(text: str) -> bool:
    is_word = _WORDS.fullmatch(text) and not _PRODUCT_OF_LETTERS.fullmatch(text)
    return bool(is_word or _TIME.match(text))


def _spelling(text: str) -> str:
    return re.sub(r"\\text|[{}() ]|\.(?![0-9])", "", text).casefold()


def _quantity(text: str, question: str) -> _Quantity:
    currency = ""
    if price := _CURRENCY.fullmatch(text):
        text, currency = price[1] + price[3], price[2]
    for start in _UNIT_START.finditer(text):
        value, unit = text[: start.start()], text[start.start() :]
        is_whole_unit = not re.search(r"[-+0-9]", _UNIT_POWER.sub("", unit))
        # The sign of `\sin 30^\circ` or `100 + 5%` belongs to one part of the formula.
        is_of_a_part = re.match(r" ?(?:\^\\circ|%)", unit) and (
            re.search(r"sin|cos|tan|cot|sec|csc|circ|%", value)
            or len(split(value[1:], "+", "-")) > 1
        )
        if is_whole_unit and not is_of_a_part and value.count("{") == value.count("}"):
            scale, words = scaled_by(words_of(unit), question)
            return _Quantity(value, words if "dollar" in words else currency + words, scale)
    return _Quantity(text, currency)


def _with_letter_as_unit(quantity: _Quantity) -> _Quantity:
    letter = None if quantity.unit else _ONE_LETTER_UNIT.search(quantity.value)
    return _Quantity(quantity.value[: letter.start()], letter[0]) if letter else quantity
