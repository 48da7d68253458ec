"""Finding the columns that hold a problem's parts, by their names and their values."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rlprep.pipelines.kinds.option_cells import options_in
from rlprep.pipelines.kinds.sample import mostly
from rlprep.pipelines.scaffold.look import Look

_ANSWERS = (
    *("finalanswer", "groundtruth", "expectedanswer", "referenceanswer", "goldanswer"),
    *("answerkey", "correctanswer", "correctoption", "correct", "answer", "answers"),
    *("goldenanswers", "gold", "label", "target", "targets", "ans", "solution", "output"),
    *("result", "lsolutions", "finaldecision", "a"),
)
_OPTION_NAMERS = ("answerletter", "answeridx", "answerindex", "targetidx", "correctindex", "cop")
_INSIDE_AN_ANSWER = ("aliases", "target", "text", "value")
_OPTION_LISTS = ("options", "choices", "endings", "answerchoices", "candidates", "o")
_OPTION_COLUMN = r"(option|choice|answer|ending|sol|op|)([a-j0-9])"


def plain(column: str) -> str:
    return re.sub(r"[\s_\-?#]", "", column.rpartition(".")[2].casefold())


def all_named(look: Look, names: Iterable[str]) -> list[str]:
    return [column for name in names for column in look.columns if plain(column) == name]


def named(look: Look, names: Sequence[str], fits: Callable[[Any], object]) -> str | None:
    return next((c for c in all_named(look, names) if mostly(look.values(c), fits)), None)


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_image(value: object) -> bool:
    first = value[0] if isinstance(value, list) else value
    return isinstance(first, bytes) or (isinstance(first, dict) and "bytes" in first)


def fields(look: Look, column: str) -> list[str]:
    """The names that reach one level into a column of objects."""
    objects = (value for value in look.values(column) if isinstance(value, dict))
    return list(dict.fromkeys(f"{column}.{key}" for value in objects for key in value))


def find_answer(look: Look, options: Sequence[str]) -> str | None:
    names = (*_OPTION_NAMERS, *_ANSWERS) if options else _ANSWERS
    found = [c for c in all_named(look, names) if c not in options and look.values(c)]
    # A column `correct` of true and false is a verdict on another column.
    found.sort(key=lambda c: plain(c) == "correct" and mostly(look.values(c), _is_verdict))
    for column in found:
        values = look.values(column)
        if mostly(values, lambda value: isinstance(value, dict)):
            inner = (f"{column}.{key}" for key in _INSIDE_AN_ANSWER)
            return next(filter(look.values, inner), None)
        is_single = all(isinstance(value, list) and len(value) == 1 for value in values)
        if is_single and (options or all(_is_letter_or_object(value[0]) for value in values)):
            return f"{column}.0.text" if look.values(f"{column}.0.text") else f"{column}.0"
        return column
    return None


def _is_letter_or_object(value: object) -> bool:
    """A build takes any other answer out of its list of one by itself."""
    return isinstance(value, dict) or bool(re.fullmatch("[A-E]", str(value)))


def _is_verdict(value: object) -> bool:
    return str(value).casefold() in ("true", "false")


def find_options(look: Look) -> list[str]:
    inside = [f for c in all_named(look, ["question"]) for f in fields(look, c)]
    for column in (*all_named(look, _OPTION_LISTS), *(f for f in inside if plain(f) == "choices")):
        if mostly(look.values(column), lambda value: options_in(value, "options").texts):
            return [column]
    families: dict[str, dict[str, str]] = {}
    for column in look.columns:
        if match := re.fullmatch(_OPTION_COLUMN, plain(column)):
            families.setdefault(match[1], {})[match[2]] = column
    for family in families.values():
        labels = "".join(sorted(family))
        runs = ("abcdefghij", "0123456789", "123456789")
        if len(labels) > 1 and any(run.startswith(labels) for run in runs):
            return [family[label] for label in labels]
    return []
