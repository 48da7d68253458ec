"""Guessing a recipe's keys from column names and values. What isn't plain is left open."""

import re
from typing import Any

from rlprep.pipelines.kinds import has_short_answers, kind_for, recognise, scorer_list
from rlprep.pipelines.kinds.option_cells import options_ending
from rlprep.pipelines.kinds.sample import Guess, Sample, as_template, mostly
from rlprep.pipelines.kinds.written import may_have_decimal_comma
from rlprep.pipelines.prompts import asked_format
from rlprep.pipelines.scaffold.columns import find_answer, find_options, is_image, is_text, named
from rlprep.pipelines.scaffold.look import Look
from rlprep.pipelines.scaffold.question import Question, find_question
from rlprep.pipelines.scaffold.ungradable import ungradable
from rlprep.pipelines.scaffold.unused_columns import account_for_columns
from rlprep.pipelines.scaffold.verl_guess import guess_for_verl_rows

_SOLUTIONS = ("solution", "rationale", "explanation", "reasoning", "analysis")
_NEEDED = {
    "question": 'Name the column that holds it, or a template: "{a} {b}".',
    "answer": "Name the column that holds it.",
}
_LETTER = r"\(?[A-Z]\)?"


def guess(look: Look) -> Guess:
    if {"prompt", "reward_model"} <= set(look.columns):
        return guess_for_verl_rows(look)
    question, options = find_question(look), find_options(look)
    found = {
        "question": question.parts and question.template,
        "messages": question.messages,
        "system": question.system,
        "options": options,
        "images": next((c for c in look.columns if mostly(look.values(c), is_image)), None),
        "answer": find_answer(look, options) or question.reply,
    }
    given: dict[str, Any] = {key: value for key, value in found.items() if value}
    ends = [options_ending(str(t)).texts for part in question.parts[-1:] for t in look.values(part)]
    has_letters = mostly(look.sample(given).texts, lambda text: re.fullmatch(_LETTER, text))
    if mostly(ends, bool) and (options or has_letters):
        given["options_in_question"] = True
    result = _recognised(look, given)
    keys = result.keys
    if (solution := named(look, _SOLUTIONS, is_text)) not in (None, keys.get("answer")):
        keys.setdefault("solution", solution)
    sample, is_short = look.sample(keys), has_short_answers(result)
    if is_short and (advice := ungradable(look, sample)):
        result.open["scorer"] = advice
    if question.advice:
        result.open["question"] = question.advice
    if question.parts and is_short:
        _fit_wording(look, question, sample, result)
    if question.messages:
        _fit_dialogue(question, sample, result)
    # While a key has no value, any column may turn out to be it.
    if not result.lacking:
        account_for_columns(look, question, result)
    return result


def _fit_dialogue(question: Question, sample: Sample, result: Guess) -> None:
    """Replace `question` with an `instruction`, which a build adds to no dialogue by itself."""
    keys = result.keys
    states_format = mostly(sample.rows, lambda row: asked_format(sample.prompt_text(row)))
    if (wanted := keys.pop("question")) != question.template:
        added = wanted.removeprefix(f"{{{question.template}}}").strip()
        result.open["question"] = (
            f"Does the dialogue need {added!r}? If so, say it in `instruction`. Delete this key."
        )
    keys.pop("answer_format", None)
    if not states_format and (instruction := kind_for(keys.get("scorer")).instruction):
        keys["instruction"] = instruction
    if question.reply and keys.get("answer") not in (question.reply, f"{question.messages}.-1"):
        keys["solution"] = question.reply  # This keeps it out of the prompt.


def _fit_wording(look: Look, question: Question, sample: Sample, result: Guess) -> None:
    """Make the prompt ask for what the scorer rewards."""
    keys, texts = result.keys, sample.texts
    formats = {asked_format(str(text)) for text in look.values(question.parts[-1])}
    if len(formats) == 1 and (asked := formats.pop()):
        keys["answer_format"] = asked
    if keys.keys() & {"options", "options_in_question"}:
        return
    if texts and {text.casefold() for text in texts} <= {"true", "false"}:
        keys["question"] = f"{as_template(keys['question'])}\n\nAnswer true or false."
    if 10 * sum(map(may_have_decimal_comma, texts)) > len(texts):
        result.open["decimal"] = (
            "Is the comma in answers such as "
            f"{next(filter(may_have_decimal_comma, texts))!r} a decimal mark? If so, say comma. "
            "If it separates numbers, say point."
        )


def _recognised(look: Look, keys: dict[str, Any]) -> Guess:
    if "options" not in keys and mostly(look.sample(keys).texts, lambda text: "####" in text):
        keys = keys | {"answer_after": "####"}
    if (result := recognise(look.sample(keys))) is None:
        free = scorer_list(lambda kind: not kind.has_options)
        judges = scorer_list(lambda kind: kind.calls_model)
        too_long = (
            "The answers are long. Should a model compare each response with them? If so, choose "
            f"{judges}. Or find the short answer with answer_after or answer_pattern, and choose "
            f"{scorer_list(lambda kind: kind.reads_short_answer)}."
        )
        advice = too_long if "answer" in keys else f"Choose {free}, or one of your own."
        result = Guess(open={"scorer": advice})
    if not has_short_answers(result):
        keys = {k: v for k, v in keys.items() if k not in ("answer_after", "options_in_question")}
    result.keys = {key: value for key, value in (keys | result.keys).items() if value}
    result.open = {key: _NEEDED[key] for key in result.lacking} | result.open
    return result
