"""`number`: the same value, exactly."""

import re
from fractions import Fraction
from typing import NamedTuple

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.notation.echo import hands_back, notation
from rlprep_verl.notation.latex import tidied
from rlprep_verl.notation.numerals import (
    NUMERAL,
    SURE_DIGITS,
    Number,
    has_endless_decimals,
    read_number,
    rounding_range,
    same_digits,
    value,
)
from rlprep_verl.notation.wording import changes_the_value, leading_unit, scaled_by, words_of
from rlprep_verl.reading.answers import Answer, final_answer
from rlprep_verl.reading.hedges import is_withdrawn
from rlprep_verl.workers.pool import pool

_CONVERSIONS = "rlprep_verl.maths.units:conversions"
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")
# The `9 + 9 = ` of `9 + 9 = 18`.
_WORKING = re.compile(r"(?:(?:[-+*/^_(){}0-9., $]|\\(?!ne|[lg]e)[a-z]+\b|\b[a-zA-Z]\b){1,200}= ?)+")
# `- 8` and `negative 8`, where they can be nothing but -8.
_SPELLED_SIGN = re.compile(r"(?:(?:^|(?<=[=] )|(?<=is ))(?:-|[Mm]inus)|\b[Nn]egative) (?=\$?[0-9])")
_ENDS_IN_UNIT = re.compile(r"[0-9}i] ?(?:\\text\{[^{}]+\}|(?<=[0-9] )[a-z]+)(?:\^[23])?$")
# All that may share a box with the number.
_UNIT = re.compile(r"(?:[ %/.,()$€£¥₹]|\^\\circ|(?<=[a-z])\^[23]|[^\W\d_])*")
# What makes a number part of an expression, a range or a list, when it stands after or before.
_GOES_ON = re.compile(
    r"[])}]*(?: ?(?:[-+*/^=<>:,;x&|] ?[-({]?(?:\$?[0-9]|\\(?!circ))|[-+*/^] ?[a-z]\b|\\(?!text)"
    r"|\.?[0-9]|\^(?!\\circ)|\((?:[^a-z)]|\\[a-z]+)*\))|[abcnxyziMB]\b|[_(\[{?+|]|\.\.)"
)
_LEADS_IN = re.compile(
    r"(?:[0-9][])}]* ?(?:[-+*/^,]|and|to)?|[-+^_<>|]|(?<=[a-z)]) ?[/*]|[a-z][(\[]"
    r"|\\(?!approx|text)[a-z]+) ?[ (\[{]*$"
)


class _Reading(NamedTuple):
    number: Number
    numeral: str
    unit: str = ""


def grade(response: str, task: Task) -> Grade:
    reference, answer = str(task.reference), final_answer(response, task.answer_format)
    if (verdict := same_digits(answer.text, reference)) is not None:
        return Grade(float(verdict), answer.follows(task.answer_format), answer.text)
    expected = _read_reference(reference, task)
    given = _read(with_unit(answer, response, reference), task.question)
    if given is None:
        return Grade(0.0, False, answer.text)
    is_same = _is_same(expected, given, task, is_delimited=answer.format == "boxed")
    return Grade(float(is_same), answer.follows(task.answer_format), answer.text)


def with_unit(answer: Answer, response: str, reference: str) -> Answer:
    """Where the reference has a unit, one that stands just outside the box belongs to it."""
    if reference.isdigit():
        return answer
    if _ENDS_IN_UNIT.search(reference[-80:]) and not _ENDS_IN_UNIT.search(answer.text[-80:]):
        unit = answer.unit_after(response)
        return answer._replace(text=rf"{answer.text} \text{{ {unit}}}") if unit else answer
    return answer


def is_right(answer: Answer, reference: str, task: Task) -> bool:
    """Whether the answer gives the number that the reference is."""
    given, expected = _read(answer, task.question), _read_reference(reference, task)
    return given is not None and _is_same(expected, given, task, is_delimited=False)


def _read_reference(reference: str, task: Task) -> _Reading:
    if reading := _read(Answer(reference, "boxed"), task.question, is_reference=True):
        return reading
    raise ScorerError(f"The reference {reference[:80]!r} is not a number.")


def _is_same(expected: _Reading, given: _Reading, task: Task, *, is_delimited: bool) -> bool:
    factors = [Fraction(1)]
    if given.unit and given.unit != expected.unit and (expected.unit or is_delimited):
        factors = pool(_CONVERSIONS).call(task.timeout, expected.unit, given.unit, task.question)
    if not factors:
        return False
    number = given.number if factors[0] == 1 else given.number.times(factors[0])
    if not number.equals(expected.number):
        return factors[0] == 1 and (_rounds_to(given, expected) or _rounds_to(expected, given))
    if (
        expected.numeral == given.numeral
        or notation(expected.numeral) == notation(given.numeral) == "decimal"
    ):
        return True

    def is_equal(formula: str) -> bool:
        return (other := read_number(formula)) is not None and other.equals(number)

    return not hands_back(expected.numeral, given.numeral, task.question, is_equal)


def _rounds_to(fraction: _Reading, decimal: _Reading) -> bool:
    if fraction.number.denominator == 1 or not (exact := fraction.number.exact()):
        return False
    ends = rounding_range(decimal.numeral, SURE_DIGITS)
    is_unscaled = decimal.number == read_number(decimal.numeral)
    return bool(ends and is_unscaled and has_endless_decimals(exact) and ends[0] < exact < ends[1])


def _read(answer: Answer, question: str, *, is_reference: bool = False) -> _Reading | None:
    """The one number that an answer gives: the first after a marker, or a plain line's last."""
    text = tidied(answer.text)
    if answer.format is None:
        # At the start of a plain line, a dash may be a bullet.
        text = _SPELLED_SIGN.sub("-", text) if not text.startswith("- ") else text
        numeral = next(reversed(list(NUMERAL.finditer(text))), None)
    else:
        if not answer.is_delimited and (end := _SENTENCE_END.search(text)):
            text = "" if is_withdrawn(text, end.start()) else text[: end.start()]
        working = _WORKING.match(text) if "=" in text else None
        text = _SPELLED_SIGN.sub("-", text[working.end() :] if working else text)
        numeral = NUMERAL.search(text)
    if not numeral:
        return None
    before, after = text[: numeral.start()], text[numeral.end() :]
    if not before and not after:
        return _Reading(value(numeral), text, numeral["currency"])
    if _LEADS_IN.search(before[-50:]) or _GOES_ON.match(after):
        return None
    scale, after = scaled_by(words_of(after), question)
    if answer.format == "boxed" and not _UNIT.fullmatch(words_of(before) + after):
        return None
    if not is_reference and changes_the_value(words_of(before), after, question):
        return None
    unit = after.strip(" .,()") if answer.format == "boxed" else leading_unit(after)
    number = value(numeral).times(scale) if scale > 1 else value(numeral)
    return _Reading(number, numeral[0], numeral["currency"] or unit)
