"""Guessing a recipe's keys from column names and values. What isn't plain is left open."""

import re
from collections.abc import Iterator
from dataclasses import replace
from statistics import median
from typing import Any

from rlprep.pipelines.kinds import all_kinds, choices, kind_for
from rlprep.pipelines.kinds.option_cells import options_ending
from rlprep.pipelines.kinds.sample import Guess, Sample, cell, mostly
from rlprep.pipelines.kinds.written import LISTED, items, may_have_decimal_comma
from rlprep.pipelines.prompts import asked_format
from rlprep.pipelines.scaffold.columns import (
    fields,
    find_answer,
    find_options,
    is_image,
    is_text,
    named,
    plain,
)
from rlprep.pipelines.scaffold.look import Look, is_empty
from rlprep.pipelines.scaffold.question import Question, find_question, repeats
from rlprep.pipelines.scaffold.ungradable import ungradable
from rlprep_verl.registry import scorer_for
from rlprep_verl.stock import stock_verl_scores

_SOLUTIONS = ("solution", "rationale", "explanation", "reasoning", "analysis")
_NEEDED = {
    "question": 'Name the column that holds it, or a template: "{a} {b}".',
    "answer": "Name the column that holds it.",
}
# Columns that tell about a problem or its solving, and are no part of what is asked.
_ASIDE = re.compile(
    "alias|solution|rationale|expla|reasoning|^cot|^exp$|answer|respons|generat|completion|output"
    "|equation|formula|source|ur[il]$|id$|title|topic|subject|categor|domain|type|tags?$|field"
    "|wrong|note|comment|meta|licen|author|feedback|hint|label|skill|^messages$|^conversations?$"
    "|testlist$|^toolchoice$|revis|validator|writer"
)
_ASKED = re.compile("option|choice|^system|^text$|^sentence|^hypothesis|image|^code$|history$")
_DISTRACTOR = re.compile("incorrect|distractor|wrong")
_LETTER = r"\(?[A-Z]\)?"
_PROSE_WORDS = 4
_TRUTH = "reward_model.ground_truth"


def guess(look: Look) -> Guess:
    if {"prompt", "reward_model"} <= set(look.columns):
        return _for_verl_rows(look)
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
    has_letters = mostly(_sample(look, given).texts, lambda text: re.fullmatch(_LETTER, text))
    if mostly(ends, bool) and (options or has_letters):
        given["options_in_question"] = True
    result = _recognised(look, given)
    keys = result.keys
    if (solution := named(look, _SOLUTIONS, is_text)) not in (None, keys.get("answer")):
        keys.setdefault("solution", solution)
    sample, is_short = _sample(look, keys), _is_short(result)
    if is_short and (advice := ungradable(look, sample.texts or list(map(str, sample.answers)))):
        result.open["scorer"] = advice
    if question.doubt:
        result.open["question"] = question.doubt
    if question.parts and is_short:
        _fit_wording(look, question, sample, result)
    if question.messages:
        _fit_dialogue(question, sample, result)
    # While a key has no value, any column may turn out to be it.
    if not result.lacking:
        _account_for_columns(look, question, result)
    return result


def _is_short(result: Guess) -> bool:
    """False once a kind has recognised ground truths of its own form, such as tests or calls."""
    return "scorer" not in result.keys or kind_for(result.keys["scorer"]).reads_short_answer


def _fit_dialogue(question: Question, sample: Sample, result: Guess) -> None:
    """Its last turn has stood for the question so far. A dialogue gets no instruction unasked."""
    keys = result.keys
    is_told = mostly(sample.rows, lambda row: asked_format(sample.asked(row)))
    if (wanted := keys.pop("question")) != question.template:
        added = wanted.removeprefix(f"{{{question.template}}}").strip()
        result.open["question"] = (
            f"Does the dialogue need {added!r}? If so, say it in `instruction`. Delete this key."
        )
    keys.pop("answer_format", None)
    if not is_told and (instruction := kind_for(keys.get("scorer")).instruction):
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
        template = keys["question"] if len(question.parts) > 1 else f"{{{keys['question']}}}"
        keys["question"] = f"{template}\n\nAnswer true or false."
    if 10 * sum(map(may_have_decimal_comma, texts)) > len(texts):
        result.open["decimal"] = (
            "Is the comma in answers such as "
            f"{next(filter(may_have_decimal_comma, texts))!r} a decimal mark? If so, say comma. "
            "If it separates numbers, say point."
        )


def _account_for_columns(look: Look, question: Question, result: Guess) -> None:
    """Keep each unused column in `meta`, and ask about any that may be part of the problem."""
    keys = result.keys
    asked = keys.get("question", "")
    used = [*question.parts, asked, *re.findall(r"\{([^{}]+?)\??\}", asked)]
    used += [*keys.get("options", ()), *keys.get("answer_fields", {}).values()]
    used += [
        keys[k] for k in ("messages", "tool_schemas", "images", "answer", "solution") if k in keys
    ]
    left = list(_unused(look, look.columns, used))
    # A build can't read a column whose name polars takes for a pattern, and scorers read these two.
    unfit = [c for c in left if re.fullmatch(r"(?s)\*?|\^.*\$|options|answer_format", c)]
    images = [c for c in left if any(map(is_image, look.values(c)))]
    if meta := [column for column in left if column not in (*unfit, *images)]:
        keys["meta"] = meta
    wrong = [c for c in left if _DISTRACTOR.search(plain(c)) and look.values(c)]
    if "options" not in keys and (
        len(wrong) > 1 or any(isinstance(look.values(c)[0], list) for c in wrong)
    ):
        result.open["question"] = (
            f"Can the questions be answered without the wrong answers in {wrong[0]!r}? To offer "
            "them, give each a column, name those and the answer in `options`, and set "
            "`shuffle_options`."
        )
    parts = [c for c in left if c in images or _may_be_asked(look, c, question)]
    if parts := [column for column in parts if column not in wrong]:
        result.open.setdefault(
            "question",
            f"Is {' or '.join(map(repr, parts))} part of the problem? If so, name it in a "
            'template, as in "{a} {b}", or in `options` or `images`.',
        )


def _unused(look: Look, columns: list[str], used: list[str]) -> Iterator[str]:
    """The columns that no key names, and the other fields of those that a key reaches into."""
    for column in columns:
        if any(name.startswith(f"{column}.") for name in used):
            yield from _unused(look, fields(look, column), used)
        elif column not in used:
            yield column


def _may_be_asked(look: Look, column: str, question: Question) -> bool:
    """Whether a column holds prose or options that the prompt lacks, under no telling name."""
    values = look.values(column)
    if not values or _ASIDE.search(plain(column)) or repeats(look, column, question.parts):
        return False
    if _ASKED.search(plain(column)):
        return True
    texts = [" ".join(map(str, v)) if isinstance(v, list) and is_text(v[0]) else v for v in values]
    if not mostly(texts, is_text):
        return False
    # A script without spaces is measured by its letters.
    words = median(
        len(re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", str(t))) for t in texts
    )
    is_label = len(values) >= 10 and 4 * len(set(map(str, texts))) <= len(values)
    return words >= (3 * _PROSE_WORDS if is_label else _PROSE_WORDS)


def _sample(look: Look, keys: dict[str, Any]) -> Sample:
    answers = []
    for row in look.rows if "answer" in keys else ():
        if not is_empty(answer := cell(row, keys["answer"])):
            is_spelled = isinstance(answer, str) and re.search(LISTED, answer.strip())
            answers.append((items(answer) or answer) if is_spelled else answer)
    return Sample(look.rows, keys, answers)


def _first_to_recognise(sample: Sample) -> Guess | None:
    """Asks each kind of task in turn whether the rows are its own."""
    return next(filter(None, (kind.recognise(sample) for kind in all_kinds())), None)


def _recognised(look: Look, keys: dict[str, Any]) -> Guess:
    if "options" not in keys and mostly(_sample(look, keys).texts, lambda text: "####" in text):
        keys = keys | {"answer_after": "####"}
    if (result := _first_to_recognise(_sample(look, keys))) is None:
        free = choices(lambda kind: not kind.has_options)
        too_long = (
            "The answers are long. Should a model compare each response with them? If so, choose "
            f"{choices(lambda kind: kind.calls_model)}. Or find the short answer with answer_after "
            f"or answer_pattern, and choose {choices(lambda kind: kind.reads_short_answer)}."
        )
        advice = too_long if "answer" in keys else f"Choose {free}, or one of your own."
        result = Guess(open={"scorer": advice})
    if not _is_short(result):
        keys = {k: v for k, v in keys.items() if k not in ("answer_after", "options_in_question")}
    result.keys = {key: value for key, value in (keys | result.keys).items() if value}
    result.open = {key: _NEEDED[key] for key in result.lacking} | result.open
    return result


def _for_verl_rows(look: Look) -> Guess:
    result, causes = Guess(is_verl=True), []
    for row in look.rows:
        source, truth = str(row.get("data_source")), cell(row, _TRUTH)
        if cell(row, "extra_info.scorer") or cell(row, "reward_model.style") == "model":
            continue
        kind = kind_for(scorer_for(source))
        if isinstance(truth, dict | list) and not kind.reads_structures:
            causes.append("The ground truth is structured")
        elif kind.is_stock and not stock_verl_scores(source):
            causes.append("No scorer knows this data_source")
    if not causes:
        return result
    # One scorer would replace those that some of the rows have.
    if len(causes) == len(look.rows) and (whole := _for_structured_truths(look)):
        return whole
    sample = _sample(look, {"answer": _plain_truth(look)} if len(causes) == len(look.rows) else {})
    advice = ungradable(look, sample.texts or list(map(str, sample.answers)))
    found = _first_to_recognise(sample)
    if (
        found
        and _is_short(found)
        and not (advice or found.open)
        and found.keys.keys() == {"scorer"}
    ):
        result.keys = found.keys
    else:
        result.open["scorer"] = advice or f"{causes[-1]}. Choose {choices()}, or one of your own."
    return result


def _for_structured_truths(look: Look) -> Guess | None:
    """The prompts are finished, so a kind that wants other keys than its scorer has a doubt."""
    keys = {"question": "prompt", "answer": _TRUTH}
    rows = [{name: cell(row, name) for name in keys.values()} for row in look.rows]
    if not (found := _first_to_recognise(_sample(replace(look, rows=rows), keys))) or _is_short(
        found
    ):
        return None
    doubts = list(found.open.values())
    if found.keys.get("question", "prompt") != "prompt":
        doubts.append("The tests call a function that the prompts don't name. Should they?")
    scorer = {"scorer": found.keys["scorer"]}
    return Guess(scorer, {"scorer": doubts[0]} if doubts else {}, is_verl=True)


def _plain_truth(look: Look) -> str:
    """Where the answer is. An object's `target` is one only if no other field adds to the task."""
    objects = [truth for truth in look.values(_TRUTH) if isinstance(truth, dict)]
    if not objects:
        return _TRUTH
    is_plain = all(
        truth.keys() <= {"target", "question"} and isinstance(truth.get("target"), str | list)
        for truth in objects
    )
    return f"{_TRUTH}.target" if is_plain else ""
