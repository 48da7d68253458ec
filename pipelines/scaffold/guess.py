"""Guessing a recipe's keys from column names and values. What isn't plain is left open."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rlprep.pipelines.read.formats.values import conformed
from rlprep.pipelines.scaffold.look import Look
from rlprep_verl.registry import STOCK, scorer_for
from rlprep_verl.stock import stock_verl_scores

_QUESTIONS = ("question", "problem", "prompt", "query", "instruction", "input", "ctx", "q")
_CONTEXTS = ("context", "passage", "article")
_ANSWERS = (
    *("finalanswer", "groundtruth", "answerkey", "correctanswer", "correctoption", "correct"),
    *("answer", "answers", "goldenanswers", "gold", "label", "target", "solution", "output"),
)
_SOLUTIONS = ("solution", "rationale", "explanation", "reasoning")
_OPTION_LISTS = ("options", "choices", "endings")
_OPTION_COLUMN = r"(option|choice|answer|ending|op|)([a-j0-9])"
_NUMBER = r"-?[0-9][0-9,]*(?:\.[0-9]+)?"
# A few dirty rows don't change what a column is. The build rejects them.
_MOST = 0.9
_SHORT = 100


@dataclass
class Guess:
    keys: dict[str, Any] = field(default_factory=dict)
    open: dict[str, str] = field(default_factory=dict)
    """For each key that the user must fill in, how."""
    is_verl: bool = False
    has_several_answers: bool = False
    has_labelled_options: bool = False
    """As in `A) 21`."""


def guess(look: Look) -> Guess:
    if {"prompt", "reward_model"} <= set(look.columns):
        return _for_verl_rows(look)
    result = Guess()
    keys = result.keys
    question = _named(look, _QUESTIONS, _is_text)
    context = _named(look, _CONTEXTS, _is_text)
    if question is None:
        result.open["question"] = 'Name the column that holds it, or a template: "{a} {b}".'
    elif context and len(values(look, context)) == len(look.rows):
        keys["question"] = f"{{{context}}}\n\n{{{question}}}"
    else:
        keys["question"] = question
    if options := _options(look):
        keys["options"] = options
    if images := next((c for c in look.columns if _mostly(values(look, c), _is_image)), None):
        keys["images"] = images
    if answer := _named(look, _ANSWERS, lambda value: not isinstance(value, dict)):
        keys["answer"] = answer
        (_choice if options else _free_answer)(look, result)
    else:
        result.open["answer"] = "Name the column that holds it."
        if not options:
            result.open["scorer"] = "Choose number, math or qa, or one of your own."
    if (solution := _named(look, _SOLUTIONS, _is_text)) not in (None, answer):
        keys["solution"] = solution
    used = {question, context, answer, solution, *options, "options", "answer_format"}
    # A build can't read a column whose name polars takes for a pattern.
    used |= {column for column in look.columns if re.fullmatch(r"(?s)\*?|\^.*\$", column)}
    # While a key is open, any column may turn out to be its value.
    if not result.open.keys() & {"question", "answer"}:
        labels = [c for c in look.columns if c not in used and _mostly(values(look, c), _is_label)]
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
    return next((column for column in found if _mostly(values(look, column), fits)), None)


def _mostly(found: Sequence[Any], fits: Callable[[Any], object]) -> bool:
    return bool(found) and sum(bool(fits(value)) for value in found) >= _MOST * len(found)


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_label(value: object) -> bool:
    return isinstance(value, str | int | float) and len(str(value)) <= _SHORT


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


def _choice(look: Look, result: Guess) -> None:
    keys = result.keys
    keys["scorer"] = "choice"
    pairs = []
    for row in look.rows:
        cells = [_cell(row, column) for column in keys["options"]]
        options = _listed(cells[0]) if len(cells) == 1 else cells
        if (answer := _cell(row, keys["answer"])) not in (None, ""):
            pairs.append((str(answer).strip(), [str(option).strip() for option in options]))
    readings: dict[str, Callable[[Any], object]] = {
        "letter": lambda pair: re.fullmatch(r"\(?[A-Za-z][).]?", pair[0]),
        "text": lambda pair: pair[0] in pair[1],
    }
    fitting = [kind for kind, fits in readings.items() if _mostly(pairs, fits)]
    # One row can show where counting starts: with a 0, or with the number of its options.
    numbers = [(int(a), len(options)) for a, options in pairs if re.fullmatch("[0-9]{1,2}", a)]
    if len(numbers) >= _MOST * len(pairs):
        fitting += ["index"] * all(number < count for number, count in numbers)
        fitting += ["position"] * all(0 < number <= count for number, count in numbers)
    if len(fitting) == 1:
        keys["answer_is"] = fitting[0]
        result.has_labelled_options = fitting != ["text"] and _mostly(
            pairs, lambda pair: re.match(r"(?s)\(?A[).].*\n\(?B[).]", "\n".join(pair[1]))
        )
    else:
        result.open["answer_is"] = "Say letter, index (from 0), position (from 1) or text."


def _free_answer(look: Look, result: Guess) -> None:
    keys = result.keys
    found = values(look, keys["answer"])
    if any(isinstance(value, list) for value in found):
        keys["scorer"], result.has_several_answers = "qa", True
        return
    texts = [str(value).strip() for value in found]
    if _mostly(texts, lambda text: "####" in text):
        keys["answer_after"] = "####"
        texts = [text.rpartition("####")[2].strip() for text in texts]
    elif _mostly(texts, lambda text: "\\boxed" in text):
        keys |= {"answer_in_box": True, "scorer": "math"}
        return
    words = [text for text in texts if not re.fullmatch(_NUMBER, text)]
    formulas = [t for t in words if re.search(r"\\[a-z]|\^|[0-9a-z] ?[=+] ?[0-9]|[0-9]/[0-9]", t)]
    if not _mostly(texts, lambda text: len(text) <= _SHORT):
        result.open["scorer"] = (
            "The answers are long. Find the short one with answer_after or answer_pattern and "
            "choose number, math or qa; or name a scorer of your own."
        )
    elif _mostly(texts, lambda text: re.fullmatch("[A-E]", text)):
        result.open["scorer"] = "The answers are letters. Name `options`, and choose choice."
    elif not words:
        keys["scorer"] = "number"
    else:
        is_maths = len(formulas) * 2 >= len(words) or len(words) <= (1 - _MOST) * len(texts)
        keys["scorer"] = "math" if is_maths else "qa"


def _for_verl_rows(look: Look) -> Guess:
    result = Guess(is_verl=True)
    for row in look.rows:
        source, truth = str(row.get("data_source")), _cell(row, "reward_model.ground_truth")
        if _cell(row, "extra_info.scorer") or _cell(row, "reward_model.style") == "model":
            continue
        scorer = scorer_for(source)
        if isinstance(truth, dict | list) and scorer != "qa":
            cause = "The ground truth is structured"
        elif scorer == STOCK and not stock_verl_scores(source):
            cause = "No scorer knows this data_source"
        else:
            continue
        result.open["scorer"] = f"{cause}. Choose choice, number, math or qa, or one of your own."
    return result
