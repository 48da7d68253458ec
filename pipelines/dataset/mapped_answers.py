"""From a recipe's answer column to a ground truth, or to the reason why a row has none."""

import json
from typing import NamedTuple

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.extract import last_box, letter_at, place_of
from rlprep.pipelines.read.formats.values import conformed
from rlprep.schemas.choice import option_under
from rlprep.schemas.recipe import DatasetSpec

_LISTED = r"""(?s)^\[\s*["'].*["']\s*,?\s*\]$"""


class Answer(NamedTuple):
    ground_truth: pl.Expr
    fault: pl.Expr | None = None


def found_in(text: pl.Expr, data: DatasetSpec) -> pl.Expr:
    """The answer inside a worked one: in its last box, after a marker, or by a pattern."""
    if data.answer_in_box:
        return last_box(text)
    if data.answer_after:
        tail = text.str.split(data.answer_after).list.slice(1).list.last()
        return tail.str.extract(r"^\s*([^\n]*)").str.strip_chars()
    pattern = str(data.answer_pattern)
    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError as error:
        cause = str(error).rpartition("error: ")[2].partition("\n")[0]
        raise UsageError(f"answer_pattern is no usable pattern: {cause}.") from None
    last = text.str.extract_all(pattern).list.last()
    return last.str.extract(pattern, 1 if groups else 0).str.strip_chars()


def unquoted(value: pl.Expr) -> pl.Expr:
    """From JSON text: a string's content, and any other value as it is."""
    content = pl.when(value.str.starts_with('"')).then(value).str.json_decode(pl.String)
    return pl.coalesce(content, value).str.strip_chars()


def accepted_answers(value: pl.Expr) -> Answer:
    """For `qa`, from JSON text. Several answers are a list, also where a CSV cell spells one."""
    text = unquoted(value)
    is_list = value.str.starts_with("[") | text.str.contains(_LISTED)
    is_object = value.str.starts_with("{") & ~value.str.starts_with('{"target":')
    several = pl.when(is_list).then(text).map_elements(_as_targets, return_dtype=pl.String)
    fault = (
        pl.when(is_object)
        .then(pl.lit("the answer is an object: name its field in 'answer', as in answers.text"))
        .when(is_list & several.is_null())
        .then(pl.lit("the answer is a list, but not one of texts with commas between them"))
    )
    return Answer(pl.when(is_list).then(several).otherwise(text), fault)


def _as_targets(text: str) -> str | None:
    try:
        items = conformed(text, "answer", pl.List(pl.String))
    except ValueError:
        return None
    answers = list(dict.fromkeys(item.strip() for item in items if item and item.strip()))
    if len(answers) < 2:
        return "".join(answers)
    return json.dumps({"target": answers}, ensure_ascii=False, separators=(",", ":"))


def chosen_letter(answer: pl.Expr, options: pl.Expr, kind: str | None) -> Answer:
    """The right option's letter. Without `kind`, a row is read only if it has one reading."""
    number = answer.str.extract(r"^([0-9]{1,3})(?:\.0)?$").cast(pl.Int64)
    by_letter = _typed_letter(answer, options)
    by_text = letter_at(place_of(answer, options))
    quoted = "the answer '" + answer.str.slice(0, 100) + "'"
    if kind:
        letter = {
            "letter": by_letter,
            "index": letter_at(number),
            "position": letter_at(number - 1),
            "text": by_text,
        }[kind]
        names_none = option_under(letter, options).is_null()
        complaint = f" is not the {kind} of an option, which answer_is says it is"
        return Answer(letter, pl.when(names_none).then(quoted + complaint))
    by_letter = pl.when(option_under(by_letter, options).is_not_null()).then(by_letter)
    letter = pl.coalesce(by_letter, by_text)
    is_unclear = (by_letter != by_text) | (number <= options.list.len())
    advice = " could name several options: set answer_is to letter, index, position or text"
    fault = (
        pl.when(is_unclear)
        .then(quoted + advice)
        .when(letter.is_null())
        .then(quoted + " is neither the letter nor the text of an option")
    )
    return Answer(letter, fault)


def _typed_letter(answer: pl.Expr, options: pl.Expr) -> pl.Expr:
    """As in `b`, `(B)`, or `B. Paris` if that is the text of option B."""
    parts = answer.str.extract_groups(r"(?s)^\(?([A-Za-z])(?:[).:]\s*(.+)?)?$")
    letter, text = parts.struct[0].str.to_uppercase(), parts.struct[1]
    return pl.when(text.is_null() | (text == option_under(letter, options))).then(letter)
