"""Answers that a model judges against a reference answer or a rubric."""

import json
import os
import re

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.reading.restatement import only_echoes, word_run
from rlprep_verl.settings import number_setting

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
    timeout = number_setting(task.settings, "judge_timeout", 60)
    max_chars = number_setting(task.settings, "judge_max_chars", 16_000)
    max_tokens = number_setting(task.settings, "judge_max_tokens", 512)
    if not (response := response.strip()):
        return Grade(0.0, False)
    # To judge only a part would let the rest say anything.
    if len(response) > max_chars:
        return Grade(0.0, False, "(longer than judge_max_chars)")
    if _is_exact(response, reference, task):
        return Grade(1.0, True, response)
    # A passage of the question may be the answer, but the whole question is not.
    asked = word_run(task.question)
    if asked and asked in word_run(response) and only_echoes(response, task.question):
        return Grade(0.0, False, response)

    from rlprep_verl.judging.verdict import Judge  # urllib is slow to import.

    endpoint, model = _text_setting(task, "judge_endpoint"), _text_setting(task, "judge_model")
    judge = Judge(endpoint, model, timeout, int(max_tokens))
    if (verdict := judge.verdict(task.question, reference, response)) is None:
        return Grade(0.0, False, "(refused by the judge's server)")
    return Grade(float(verdict), True, response)


def _is_exact(response: str, reference: str, task: Task) -> bool:
    """Whether the whole response is a short reference that is no rubric, nor in the question."""
    said, right = (" ".join(text.split()).removesuffix(".") for text in (response, reference))
    is_long = len(right.split()) > _MAX_ANSWER_WORDS or len(right) > (60 if right.isascii() else 16)
    if is_long or task.meta.get("rubric") or _RUBRIC.search(right):
        return False
    question = task.question
    if word_run(right) in word_run(question) or (not right.isascii() and right in question):
        return False
    forms = [right, *(template.format(right) for template in TEMPLATES.values())]
    if _PLAIN_WORDS.fullmatch(right):
        return said.lower() in map(str.lower, forms)
    return said in forms


def _text_setting(task: Task, name: str) -> str:
    variable = f"RLPREP_{name.upper()}"
    if not (text := str(task.settings.get(name) or os.environ.get(variable, "")).strip()):
        raise ScorerError(f"The judge scorer needs {name}. Pass that keyword, or set ${variable}.")
    return text
