"""Single answers that are more than a formula: words, ratios, and values with a unit."""

import re

from rlprep_verl.maths.brackets import split
from rlprep_verl.maths.values import same_value

# After a value: `\text{ cm}^2`, or bare, as in `3rd`, `5 apples` and `5km`.
_UNIT = re.compile(
    r"(?:(?<=[0-9})])|(?<=pi))(?: ?\\text\{[^{}0-9]*\}(?:\^[23]|\^\{-[123]\})?/?)+$"
    r"|(?<=[0-9}])(?:(?:st|nd|rd|th)\b|(?: (?!pi\b)[a-zA-Z][a-z]{2,}"
    r"| ?(?:[ckm]m|kg|ft)\b)(?:\^[23])?)+$"
)
_ABBREVIATION = re.compile(r"[ckm]?[mg]|ft|s|h|min")
# Words that look like a unit, but are none: `5 million`, `5 or more`, `5 pm`. By now an `or`
# inside a text has become a comma.
_CHANGES_THE_VALUE = re.compile(
    r",|illion|thousand|hundred|\b(?:not|is|or|than|least|most|[ap]\.?m)\b"
)
# `101_2`, with or without its base.
_IN_A_BASE = re.compile(r"(-?[0-9][0-9A-F.]*)(?:_\{?([0-9]+)\}?)?")
_TIME = re.compile(r"(?:\\text\{)?[0-9]{1,2}:[0-5][0-9](?![0-9])")
# Text, which the parser would read as a product of letters, equal to its anagrams.
_WORDS = re.compile(
    r"\\text\{([^{}]*)\}|([A-Za-z]{4,}|[A-Za-z]{2,}(?: [A-Za-z]+)+|[Yy]es|[Nn]o|odd)"
)


def same_quantity(reference: str, answer: str) -> bool:
    if any(_WORDS.fullmatch(text) or _TIME.match(text) for text in (reference, answer)):
        return _spelling(reference) == _spelling(answer)
    numerals = [_IN_A_BASE.fullmatch(text) for text in (reference, answer)]
    if numerals[0] and numerals[1] and any(numeral and numeral[2] for numeral in numerals):
        (digits, base), (other_digits, other_base) = numerals[0].groups(), numerals[1].groups()
        return digits == other_digits and (base == other_base or not (base and other_base))
    (expected, unit), (given, other_unit) = _without_unit(reference), _without_unit(answer)
    if unit and other_unit and unit != other_unit:
        return False
    ratios = split(expected, ":"), split(given, ":")
    if max(map(len, ratios)) > 2:
        expected_terms, given_terms = ([_fraction(r[0], t) for t in r[1:]] for r in ratios)
        is_as_long = len(expected_terms) == len(given_terms)
        return is_as_long and all(map(same_value, expected_terms, given_terms))
    return same_value(*(_fraction(*terms) if len(terms) == 2 else terms[0] for terms in ratios))


def _fraction(top: str, bottom: str) -> str:
    return rf"\frac{{{top}}}{{{bottom}}}"


def _spelling(text: str) -> str:
    return re.sub(r"\\text|[{}() ]|\.(?![0-9])", "", text).casefold()


def _without_unit(text: str) -> tuple[str, str | None]:
    unit = _UNIT.search(text)
    if not unit or _CHANGES_THE_VALUE.search(unit[0]):
        return text, None
    spelled = _spelling(unit[0])
    if spelled in ("degree", "degrees", "percent"):
        return text[: unit.start()] + ("%" if spelled == "percent" else r"^\circ"), None
    # Only abbreviations are compared: `ways` and `arrangements` count the same things.
    return text[: unit.start()], spelled if _ABBREVIATION.fullmatch(spelled) else None
