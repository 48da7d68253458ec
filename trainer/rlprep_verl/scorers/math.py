"""`math`: the same mathematical object. Numerals are compared here, the rest in a worker."""

import re

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.notation.latex import squeezed, tidied
from rlprep_verl.notation.numerals import read_number, same_digits
from rlprep_verl.notation.vocabulary import MAYBE, OR
from rlprep_verl.notation.wording import changes_the_value, leading_unit, words_of
from rlprep_verl.reading.answers import Answer, final_answer
from rlprep_verl.reading.hedges import is_withdrawn
from rlprep_verl.scorers import number
from rlprep_verl.workers.pool import Timeout, pool

_COMPARE = "rlprep_verl.maths.structure:same_answer"
# `$...$` or `\(...\)`.
_FORMULA = re.compile(r"\$\$?([^$]+)\$\$?|\\\((.{1,2000}?)\\\)")
# A word of prose, as opposed to a command or a function's name.
_WORD = re.compile(r"(?<![\\a-zA-Z{])(?!sin|cos|tan|log|sqrt|and\b)[a-z]{3,}(?: |$)")
_SENTENCE_END = re.compile(r"\.\s+(?=[A-Z])")
# Between two formulas, this makes them items of one list.
_JOINT = re.compile(rf"[ ,]*|.{{0,30}}\b(?:and|{OR}|{MAYBE})\b.{{0,12}}")
_STARTS_WITH_VALUE = re.compile(r"[-*]*[0-9$\\]")
# `(B) 12`, as answers to contest problems are written.
_LABELLED = re.compile(r"\(([A-E])\) ?(?!.*\([A-E]\))([^-+*/^,=].*|-.+)")
_MAX_SYMBOLIC_CHARS = 2_000


def grade(response: str, task: Task) -> Grade:
    reference = tidied(str(task.reference))
    if not reference:
        raise ScorerError("The reference is empty.")
    answer = final_answer(response, task.answer_format)
    is_right = _is_right(number.with_unit(answer, response, reference), reference, task)
    return Grade(
        float(is_right), bool(answer.text) and answer.follows(task.answer_format), answer.text
    )


def _is_right(answer: Answer, reference: str, task: Task) -> bool:
    if (verdict := same_digits(answer.text, reference)) is not None:
        return verdict
    text = tidied(answer.text)
    if text == reference or squeezed(text) == squeezed(reference):
        return True
    if answer.is_delimited and (option := _LABELLED.fullmatch(text[: _MAX_SYMBOLIC_CHARS + 1])):
        if reference.strip("()") == option[1]:
            # Only the question can show that the value isn't a second guess beside the letter.
            asked = squeezed(words_of(tidied(task.question)))
            listed = re.escape(squeezed(words_of(text)))
            return re.search(rf"{listed}(?:[,;.]?(?:\([A-E]\)|$))", asked) is not None
        if not _LABELLED.fullmatch(reference):
            text = text[option.start(2) :]
    if not answer.is_delimited:
        sentence = answer.text if answer.format is None else _SENTENCE_END.split(answer.text)[0]
        if len(sentence) > _MAX_SYMBOLIC_CHARS or is_withdrawn(answer.text, len(sentence)):
            return False
        if _WORD.search(_FORMULA.sub("", sentence)):
            is_first = answer.format is not None and _STARTS_WITH_VALUE.match(sentence)
            claim = sentence if is_first else sentence.rpartition(" is ")[2]
            if _FORMULA.search(claim):
                sentence = _formula_in(claim, task.question, last=answer.format is None)
            elif read_number(reference):
                return number.is_right(answer._replace(text=claim), reference, task)
            else:
                sentence = claim
        text = tidied(sentence)
    if (expected := read_number(reference)) and (given := read_number(text)):
        if given.equals(expected):
            return number.is_right(Answer(text, "boxed"), reference, task)
        # A decimal may be rounded, and `100,200` may be two numbers, so only those go further.
        if not any(mark in text + reference for mark in ".,"):
            return False
    if not 0 < len(text) <= _MAX_SYMBOLIC_CHARS:
        return False
    verdict = pool(_COMPARE).call(task.timeout, reference, text, task.question)
    if verdict is None:
        raise Timeout
    return bool(verdict)


def _formula_in(claim: str, question: str, *, last: bool) -> str:
    """What a sentence sets as mathematics, with its unit. Alternatives make a list."""
    runs: list[list[re.Match[str]]] = []
    for found in _FORMULA.finditer(claim):
        if runs and _JOINT.fullmatch(claim, runs[-1][-1].end(), found.start()):
            runs[-1].append(found)
        else:
            runs.append([found])
    run = runs[-1 if last else 0]
    before, after = tidied(claim[: run[0].start()]), claim[run[-1].end() :]
    if changes_the_value(before, after, question) or re.search(r"[-+*/^0-9]$", before):
        return ""
    if re.match(r" ?[-+*/^!0-9]", after.replace("**", "").rstrip(" .!")):
        return ""
    formulas = ", ".join(found[1] or found[2] for found in run)
    return rf"{formulas} \text{{ {unit}}}" if (unit := leading_unit(after)) else formulas
