"""Answers that a model judges against a reference answer or a rubric."""

import json
import os
import re
from contextlib import suppress

from rlprep_verl.calls.echoes import only_echoes, words
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.reading.answers import TEMPLATES

_DEFAULTS = {"judge_timeout": 60, "judge_max_chars": 16_000, "judge_max_tokens": 512}
_MAX_SETTING = 10_000_000
_MAX_ANSWER_WORDS = 4
_RUBRIC = re.compile(
    r"\b(?:must|should|be|is|rubric|criteri\w+|response|answer|award|mention|explain|include"
    r"|state|name|use|give|list|say|avoid|refuse|cite|contain|describe|provide)s?\b",
    re.IGNORECASE,
)
# Case can matter in a symbol, such as mW or Co, but seldom in a word.
_PLAIN_WORDS = re.compile(r"[^\W\d_]{4,}(?: [^\W\d_]+)*")


def grade(response: str, task: Task) -> Grade:
    reference = task.reference
    if not isinstance(reference, str):
        reference = json.dumps(reference, ensure_ascii=False, default=str)
    if reference.strip() in ("", "[]", "{}") or task.reference != task.reference:  # NaN
        raise ScorerError("The ground truth is empty. The judge needs an answer or a rubric.")
    timeout, max_chars, max_tokens = (_number(task, name) for name in _DEFAULTS)
    if not (response := response.strip()):
        return Grade(0.0, False)
    # To judge only a part would let the rest say anything.
    if len(response) > max_chars:
        return Grade(0.0, False, "(longer than judge_max_chars)")
    if _is_exact(response, reference, task):
        return Grade(1.0, True, response)
    # A passage of the question may be the answer, but the whole question is not.
    asked = words(task.question)
    if asked and asked in words(response) and only_echoes(response, task.question):
        return Grade(0.0, False, response)

    from rlprep_verl.calls.verdict import Judge  # urllib is slow to import.

    judge = Judge(
        _text(task, "judge_endpoint"), _text(task, "judge_model"), timeout, int(max_tokens)
    )
    if (verdict := judge.verdict(task.question, reference, response)) is None:
        return Grade(0.0, False, "(refused by the judge's server)")
    return Grade(float(verdict), True, response)


def _is_exact(response: str, reference: str, task: Task) -> bool:
    """Whether the whole response is a short reference that is no rubric, nor in the question."""
    said, right = (" ".join(text.split()).removesuffix(".") for text in (response, reference))
    is_long = len(right.split()) > _MAX_ANSWER_WORDS or len(right) > (60 if right.isascii() else 16)
    if is_long or task.meta.get("rubric") or _RUBRIC.search(right):
        return False
    if words(right) in words(task.question) or (not right.isascii() and right in task.question):
        return False
    forms = [right, *(template.format(right) for template in TEMPLATES.values())]
    if _PLAIN_WORDS.fullmatch(right):
        return said.lower() in map(str.lower, forms)
    return said in forms


def _text(task: Task, name: str) -> str:
    variable = f"RLPREP_{name.upper()}"
    if not (text := str(task.settings.get(name) or os.environ.get(variable, "")).strip()):
        raise ScorerError(f"The judge scorer needs {name}. Pass that keyword, or set ${variable}.")
    return text


def _number(task: Task, name: str) -> float:
    if (value := task.settings.get(name)) is None:
        return _DEFAULTS[name]
    with suppress(TypeError, ValueError):
        if 0 < float(value) <= _MAX_SETTING:
            return float(value)
    raise ScorerError(f"{name} must be above 0 and at most {_MAX_SETTING}, not {value!r}.")
