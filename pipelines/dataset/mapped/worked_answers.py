"""Finds the answer inside a worked one: in a box, after a marker, or by a pattern."""

import re
from functools import partial

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.extract import every_box, last_box
from rlprep.pipelines.kinds.base import Answer, Kind
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep_verl import ScorerError, compute_score

_MARKUP = re.compile(r"\\(?:text(?:bf|rm)?|math(?:bf|rm)|left|right|displaystyle|[ ,;!])|[\s$]")
_LINE = r"^\s*([^\n]*)"
_PART = r"(?:\(?[a-z0-9]{1,3}[).]\s*)?"
_JOINT = r"(?:[,;]|\band\b|\bor\b)[\s$]*(?:[a-z]{1,3}[\s=]*)?"


def found_in(text: pl.Expr, data: DatasetSpec, kind: Kind) -> Answer:
    """The last answer in the text, with a fault if the text gives a different one as well.

    Every box is an answer. A marker or a pattern may also match the steps on the way, so there
    only a match that is listed beside the last one counts, as in `x = 2 or x = 5`.
    """
    if data.answer_in_box:
        last, found = last_box(text), every_box(text)
    elif data.answer_after:
        last, found = _after(text, data.answer_after)
    else:
        last, found = _matched(text, str(data.answer_pattern))
    if data.several_answers == "last":
        return Answer(last)
    found = found.list.filter(pl.element() != "")
    distinct = (
        pl.when(found.list.n_unique() > 1)
        .then(found)
        .map_elements(partial(_distinct, kind=kind), return_dtype=pl.List(pl.String))
    )
    fault = (
        "the worked answer gives several answers ("
        + distinct.list.join("; ").str.slice(0, 100)
        + "). If the last one is the whole answer, set several_answers to last"
    )
    return Answer(last, pl.when(last.is_not_null()).then(fault))


def _after(text: pl.Expr, marker: str) -> tuple[pl.Expr, pl.Expr]:
    tails = text.str.split(marker).list.slice(1)
    last = tails.list.last().str.extract(_LINE).str.strip_chars()
    listed = rf"(?i)^\s*([^\n]*?)[.$ ]*(?:\n\s*{_PART}|{_JOINT}{_PART})$"
    beside = tails.list.get(-2, null_on_oob=True).str.extract(listed).str.strip_chars()
    return last, pl.concat_list(beside, last)


def _matched(text: pl.Expr, pattern: str) -> tuple[pl.Expr, pl.Expr]:
    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError as error:
        cause = str(error).rpartition("error: ")[2].partition("\n")[0]
        raise UsageError(f"answer_pattern is no usable pattern: {cause}.") from None
    matches = text.str.extract_all(pattern)
    before, last = (
        matches.list.get(place, null_on_oob=True).str.extract(pattern, int(bool(groups)))
        for place in (-2, -1)
    )
    between = text.str.replace_all(pattern, "\0").str.split("\0").list.get(-2, null_on_oob=True)
    is_listed = between.str.contains(rf"(?i)^[\s$,]*(?:{_JOINT})?{_PART}$")
    last = last.str.strip_chars()
    return last, pl.concat_list(pl.when(is_listed).then(before.str.strip_chars()), last)


def _distinct(found: pl.Series, *, kind: Kind) -> list[str] | None:
    """The answers, unless they are all one value, however it is spelled."""
    *earlier, last = answers = found.to_list()
    others = (answer for answer in dict.fromkeys(earlier) if _plain(answer) != _plain(last))
    if all(_is_rewarded(answer, last, kind) for answer in others):
        return None
    return list(dict.fromkeys(answers))


def _plain(answer: str) -> str:
    bare = re.sub(r"\\[dt]frac", r"\\frac", _MARKUP.sub("", answer)).rstrip(".,")
    return re.sub(r"^\{?\(?([A-Z])\)?\}?$", r"\1", bare)


def _is_rewarded(answer: str, reference: str, kind: Kind) -> bool:
    if kind.has_options or not kind.is_built_in:
        return False
    info = {"scorer": kind.name, "meta": '{"answer_format":"boxed"}'}
    try:
        return bool(compute_score("", rf"\boxed{{{answer}}}", reference, info)["score"] == 1)
    except ScorerError:
        return False
