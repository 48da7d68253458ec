"""Guessing a recipe's keys from column names and values. What isn't plain is left open."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from rlprep.pipelines.kinds import all_kinds, choices, kind_for
from rlprep.pipelines.kinds.sample import SHORT, Guess, Sample, mostly
from rlprep.pipelines.read.formats.values import conformed
from rlprep.pipelines.scaffold.look import Look
from rlprep_verl.registry import scorer_for
from rlprep_verl.stock import stock_verl_scores

_QUESTIONS = ("question", "problem", "prompt", "query", "instruction", "input", "ctx", "q")
_CONTEXTS = ("context", "passage", "article")
_ANSWERS = (
    *("finalanswer", "groundtruth", "answerkey", "correctanswer", "correctoption", "correct"),
    *("answer", "answers", "goldenanswers", "gold", "label", "target", "solution", "output"),
)
_SOLUTIONS = ("solution", "rationale", "explanation", "reasoning")
_NEEDED = {
    "question": 'Name the column that holds it, or a template: "{a} {b}".',
    "answer": "Name the column that holds it.",
}
_OPTION_LISTS = ("options", "choices", "endings")
_OPTION_COLUMN = r"(option|choice|answer|ending|op|)([a-j0-9])"


def guess(look: Look) -> Guess:
    if {"prompt", "reward_model"} <= set(look.columns):
        return _for_verl_rows(look)
    keys: dict[str, Any] = {}
    question = _named(look, _QUESTIONS, _is_text)
    context = _named(look, _CONTEXTS, _is_text)
    if question and context and len(values(look, context)) == len(look.rows):
        keys["question"] = f"{{{context}}}\n\n{{{question}}}"
    elif question:
        keys["question"] = question
    if options := _options(look):
        keys["options"] = options
    if images := next((c for c in look.columns if mostly(values(look, c), _is_image)), None):
        keys["images"] = images
    if answer := _named(look, _ANSWERS, lambda value: not isinstance(value, dict)):
        keys["answer"] = answer
    result = _recognised(look, keys)
    keys, answer = result.keys, result.keys.get("answer")
    if (solution := _named(look, _SOLUTIONS, _is_text)) not in (None, answer):
        keys["solution"] = solution
    used = {question, context, answer, solution, *options, "options", "answer_format"}
    # A build can't read a column whose name polars takes for a pattern.
    used |= {column for column in look.columns if re.fullmatch(r"(?s)\*?|\^.*\$", column)}
    # While a key is open, any column may turn out to be its value.
    if not result.open.keys() & {"question", "answer"}:
        labels = [c for c in look.columns if c not in used and mostly(values(look, c), _is_label)]
        keys |= {"meta": labels} if labels else {}
    return result


def values(look: Look, column: str) -> list[Any]:
    return [value for row in look.rows if (value := _cell(row, column)) not in (None, "", [])]


def _cell(row: Any, column: str) -> Any:
    if column in row or "." not in column:
        return row.get(column)
    outer, _, inner = column.rpartition(".")
    return row[outer].get(inner) if isinstance(row.get(outer), dict) else None


def _plain(column: str) -> str:
    return re.sub(r"[\s_\-?#]", "", column.casefold())


def _named(look: Look, names: Sequence[str], fits: Callable[[Any], object]) -> str | None:
    found = (column for name in names for column in look.columns if _plain(column) == name)
    return next((column for column in found if mostly(values(look, column), fits)), None)


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_label(value: object) -> bool:
    return isinstance(value, str | int | float) and len(str(value)) <= SHORT


def _is_image(value: object) -> bool:
    first = value[0] if isinstance(value, list) else value
    return isinstance(first, dict) and isinstance(first.get("bytes"), bytes)


def _listed(value: object) -> list[str]:
    """A list of texts, also where a CSV cell spells one; or else nothing."""
    try:
        return list(conformed(value, "options", pl.List(pl.String)) or ())
    except ValueError:
        return []


def _options(look: Look) -> list[str]:
    if listed := _named(look, _OPTION_LISTS, _listed):
        return [listed]
    if nested := _named(look, _OPTION_LISTS, lambda v: isinstance(v, dict) and "text" in v):
        return [f"{nested}.text"]
    families: dict[str, dict[str, str]] = {}
    for column in look.columns:
        if match := re.fullmatch(_OPTION_COLUMN, _plain(column)):
            families.setdefault(match[1], {})[match[2]] = column
    for family in families.values():
        labels = "".join(sorted(family))
        runs = ("abcdefghij", "0123456789", "123456789")
        if len(labels) > 1 and any(run.startswith(labels) for run in runs):
            return [family[label] for label in labels]
    return []


def _sample(look: Look, keys: dict[str, Any]) -> Sample:
    answers, options = [], []
    for row in look.rows if "answer" in keys else ():
        if (answer := _cell(row, keys["answer"])) not in (None, "", []):
            cells = [_cell(row, column) for column in keys.get("options", ())]
            answers.append(answer)
            options.append(
                [str(o).strip() for o in (_listed(cells[0]) if len(cells) == 1 else cells)]
            )
    return Sample(look.rows, keys, answers, options)


def _recognised(look: Look, keys: dict[str, Any]) -> Guess:
    """Asks each kind of task in turn whether the rows are its own."""
    if "options" not in keys and mostly(_sample(look, keys).texts, lambda text: "####" in text):
        keys = keys | {"answer_after": "####"}
    sample = _sample(look, keys)
    result = next(filter(None, (kind.recognise(sample) for kind in all_kinds())), None)
    if result is None:
        free = choices(lambda kind: not kind.has_options)
        too_long = (
            "The answers are long. Find the short one with answer_after or answer_pattern and "
            f"choose {free}; or name a scorer of your own."
        )
        advice = too_long if "answer" in keys else f"Choose {free}, or one of your own."
        result = Guess(open={"scorer": advice})
    result.keys = keys | result.keys
    lacking = {key: advice for key, advice in _NEEDED.items() if key not in result.keys}
    result.open = lacking | result.open
    return result


def _for_verl_rows(look: Look) -> Guess:
    result = Guess(is_verl=True)
    for row in look.rows:
        source, truth = str(row.get("data_source")), _cell(row, "reward_model.ground_truth")
        if _cell(row, "extra_info.scorer") or _cell(row, "reward_model.style") == "model":
            continue
        kind = kind_for(scorer_for(source))
        if isinstance(truth, dict | list) and not kind.reads_structures:
            cause = "The ground truth is structured"
        elif kind.is_stock and not stock_verl_scores(source):
            cause = "No scorer knows this data_source"
        else:
            continue
        result.open["scorer"] = f"{cause}. Choose {choices()}, or one of your own."
    return result
