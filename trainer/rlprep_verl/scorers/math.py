"""`math`: the same mathematical object. Cheap comparisons here, the rest in a worker process."""

import re

from rlprep_verl.answers import Answer, final_answer
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.latex import squeezed, tidied
from rlprep_verl.numerals import read_number
from rlprep_verl.scorers.number import number_in
from rlprep_verl.workers.pool import pool

_COMPARE = "rlprep_verl.maths.structure:same_answer"
# `$...$` or `\(...\)`.
_FORMULA = re.compile(r"\$\$?([^$]+)\$|\\\((.{1,2000}?)\\\)")
# A word of prose, as opposed to a command or a function's name.
_WORD = re.compile(r"(?<![\\a-zA-Z{])(?!sin|cos|tan|log|sqrt|and\b)[a-z]{3,}(?: |$)")
_SENTENCE_END = re.compile(r"\.\s+(?=[A-Z])")
_MAX_SYMBOLIC_CHARS = 2_000


def grade(response: str, task: Task) -> Grade:
    reference = tidied(str(task.reference))
    if not reference:
        raise ScorerError("The reference is empty.")
    answer = final_answer(response, task.answer_format)
    is_right = _is_right(answer, reference, task.timeout)
    return Grade(
        float(is_right), bool(answer.text) and answer.follows(task.answer_format), answer.text
    )


def _is_right(answer: Answer, reference: str, timeout: float) -> bool:
    text = tidied(answer.text)
    if text == reference or squeezed(text) == squeezed(reference):
        return True
    expected = read_number(reference)
    if not answer.is_delimited:
        sentence = answer.text if answer.format is None else _SENTENCE_END.split(answer.text)[0]
        if _WORD.search(_FORMULA.sub("", sentence[:_MAX_SYMBOLIC_CHARS])):
            claim = sentence[-_MAX_SYMBOLIC_CHARS:].rpartition(" is ")[2]
            if formula := _formula_in(claim, last=answer.format is None):
                sentence = formula
            elif expected:
                number = number_in(answer._replace(text=claim))
                return number is not None and number.equals(expected)
        text = tidied(sentence)
    if expected and (number := read_number(text)):
        if number.equals(expected):
            return True
        # One may be the other rounded, and `100,200` may be two numbers.
        if not any(mark in text + reference for mark in ".,"):
            return False
    return 0 < len(text) <= _MAX_SYMBOLIC_CHARS and bool(
        pool(_COMPARE).call(timeout, reference, text)
    )


def _formula_in(claim: str, *, last: bool) -> str | None:
    """What a sentence sets as mathematics. Alternatives make a list, which no one value equals."""
    formulas = [found[1] or found[2] for found in _FORMULA.finditer(claim)]
    if len(formulas) > 1 and (" or " in claim or " and " in claim):
        return ", ".join(formulas)
    return formulas[-1 if last else 0] if formulas else None
