"""`number`: the same value, exactly."""

import re

from rlprep_verl.answers import Answer, final_answer
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.latex import tidied
from rlprep_verl.numerals import NUMERAL, Number, read_number, value

_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALE = re.compile(rf" ?(?:\\text\{{ ?)?({'|'.join(_SCALES)})s?\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")
# The `9 + 9 = ` of `9 + 9 = 18`.
_WORKING = re.compile(r"(?:(?:[-+*/^_(){}0-9., ]|\\[a-z]+\b|\b[a-zA-Z]\b){1,200}= ?)+")
# All that may share a box with the number.
_UNIT = re.compile(r"(?:[ %/{}.,()]|\^\\circ|\\text|(?<=[a-z}])\^[23]|[^\W\d_])*")
# What makes a number part of an expression, a range or a hedge, when it stands after or before.
_GOES_ON = re.compile(
    r" ?(?:[-+*/^=<>:,;x] ?[-(]?(?:[0-9]|\\(?!circ))|\^\{|\\(?!text)|\.?[0-9])"
    r"|[abcnxyzi]\b"
    r"|[^.0-9]{0,30}?\bor[ }]+(?:maybe |perhaps |possibly )?-?[0-9]"
    r"|,? (?:and|to) -?[0-9]"
)
_LEADS_IN = re.compile(
    r"(?:[0-9][^.0-9]{0,30}\bor(?: maybe| perhaps| possibly)?|[0-9] ?(?:[-+*/^,]|and|to)?|[\^_{<>]"
    r"|\\(?!approx)[a-z]+|\b(?:not|than)) ?$"
)


def grade(response: str, task: Task) -> Grade:
    reference = number_in(Answer(str(task.reference), "boxed"))
    if reference is None:
        raise ScorerError(f"The reference {str(task.reference)[:80]!r} is not a number.")
    answer = final_answer(response, task.answer_format)
    number = number_in(answer)
    if number is None:
        return Grade(0.0, False, answer.text)
    return Grade(float(number.equals(reference)), answer.follows(task.answer_format), answer.text)


def number_in(answer: Answer) -> Number | None:
    """The one number that an answer gives: the first after a marker, or a plain line's last."""
    if number := read_number(answer.text):
        return number
    text = tidied(answer.text)
    if answer.format is None:
        numerals = list(NUMERAL.finditer(text))[-1:]
    else:
        text = text if answer.is_delimited else _SENTENCE_END.split(text, maxsplit=1)[0]
        working = _WORKING.match(text)
        text = text[working.end() :] if working else text
        numerals = [first] if (first := NUMERAL.search(text)) else []
    if not numerals:
        return None
    numeral = numerals[0]
    before, after = text[: numeral.start()], text[numeral.end() :]
    if _LEADS_IN.search(before[-50:]) or _GOES_ON.match(after):
        return None
    if answer.format == "boxed" and not _UNIT.fullmatch(before + after):
        return None
    scale = None if after.startswith(" K") else _SCALE.match(after)  # That is kelvin.
    return value(numeral).scaled(_SCALES[scale[1].lower()]) if scale else value(numeral)
