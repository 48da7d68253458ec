"""How files write a short answer: inside a list, or with marks that can be read in two ways."""

import re
from functools import partial

import polars as pl

from rlprep.pipelines.kinds.base import Answer
from rlprep.pipelines.read.formats.values import conformed

LISTED = r"""(?s)^\[\s*["'].*["']\s*,?\s*\]$"""
"""A list of texts, as JSON or Python spells it. Its quotes tell it from an interval."""
NO_LIST = "the answer is a list, but not one of texts with commas between them"

# One number, with at most a sign and a currency before it, and a unit after it.
_BEFORE, _AFTER = r"^[-+−$€£ ]*", r"(?: ?[%€$£°]| [^0-9,]+)?$"  # noqa: RUF001
_GROUP = "[1-9][0-9]{0,2}"
_WITH_COMMA = rf"(?:[0-9]+|{_GROUP}(?:[. \xa0\u202f][0-9]{{3}})+),[0-9]+"
_COMMA_GROUPS = rf"{_GROUP}(?:,[0-9]{{3}})+"
_POINT_GROUPS = rf"{_GROUP}(?:\.[0-9]{{3}})+"
# Neither thousands nor a pair of numbers, as the roots `1,5` are, would be written so.
_NO_PAIR = rf"0,[0-9]{{3,}}|[0-9]+,0[0-9]+|{_GROUP}(?:\.[0-9]{{3}})+,[0-9]+"
# One number in brackets. Without a currency, `(1,100)` may also be a pair or an interval.
_BRACKETED = r"^(?:\([0-9]+(?:\.[0-9]+)?|(?:[$€£]\(|\([$€£])[0-9][0-9.,]*)\)$"
_BRACKETED_UNLESS_A_PAIR = r"^\([0-9][0-9.,]*\)$"

_WHICH_MARK = "may have a decimal comma or a thousands separator: set decimal to comma or point"
_WHICH_SIGN = (
    "may be an accountant's negative number, which the key decimal doesn't settle: "
    "write it with a minus sign, or without brackets"
)


def items(text: str) -> list[str] | None:
    """The distinct texts of a list that is spelled as text, or None if it can't be read."""
    try:
        found = conformed(text, "answer", pl.List(pl.String))
    except ValueError:
        return None
    return list(dict.fromkeys(item.strip() for item in found if item and item.strip()))


def short_answer(text: pl.Expr, decimal: str | None = None, *, has_pairs: bool = True) -> Answer:
    """An answer out of its list of one, and with a decimal point; or why it is ambiguous.

    `has_pairs` says that `1,5` may be two numbers, as it may in mathematics.
    """
    reader = partial(_read, decimal=decimal, has_pairs=has_pairs)
    read = text.map_batches(reader, pl.Struct(dict.fromkeys(Answer._fields, pl.String))).struct
    return Answer(read["ground_truth"], read["fault"])


def _read(texts: pl.Series, decimal: str | None, *, has_pairs: bool) -> pl.Series:
    frame = texts.to_frame("ground_truth").with_columns(fault=pl.lit(None, pl.String))
    text = pl.col("ground_truth")
    # Most files have none of these marks, and are spared the patterns.
    if texts.str.starts_with("[").any():
        frame = frame.select(**_only_item(text)._asdict())
    if decimal or texts.str.contains("[,(]").any():
        answer = _with_decimal_point(text, decimal, has_pairs=has_pairs)
        frame = frame.select(answer.ground_truth, fault=pl.coalesce("fault", answer.fault))
    return frame.to_struct()


def _only_item(text: pl.Expr) -> Answer:
    """The answer itself where it stands in a list of one. A longer list is a fault."""
    is_list = text.str.contains(LISTED) | (text == "[]")
    found = pl.when(is_list).then(text).map_elements(items, return_dtype=pl.List(pl.String))
    count = found.list.len()
    several = (
        "the answer is a list of several, and the scorer takes one: if any of them will "
        "do, name its place in 'answer', as in answers.0"
    )
    fault = pl.when(count > 1).then(pl.lit(several)).when(is_list & count.is_null())
    return Answer(
        pl.when(is_list).then(found.list.first()).otherwise(text), fault.then(pl.lit(NO_LIST))
    )


def _with_decimal_point(text: pl.Expr, decimal: str | None, *, has_pairs: bool) -> Answer:
    """Respell numbers as scorers read them, and fault those whose value is ambiguous.

    Without `decimal`, `3,142` is ambiguous only if the answers that are read with it show a decimal
    comma, at least as often as a decimal point.
    """

    def shaped(number: str) -> pl.Expr:
        return text.str.contains(_whole(number))

    has_comma, comma_groups = shaped(_WITH_COMMA), shaped(_COMMA_GROUPS)
    point_groups = shaped(_POINT_GROUPS)
    shows_point = shaped(r"[0-9,]*\.[0-9]+") & ~point_groups
    is_negative = text.str.contains(_BRACKETED)
    if not has_pairs:
        is_negative |= text.str.contains(_BRACKETED_UNLESS_A_PAIR)
    truth, cause = text, _WHICH_MARK
    if decimal == "comma":
        # A spreadsheet's own numbers come with a point, whatever the sheet shows.
        is_unclear = shows_point | (point_groups & shows_point.any())
        cause = "has a point that may be a decimal one, though decimal is comma"
        ungrouped = text.str.replace_all(r"[. \xa0\u202f]([0-9]{3})", "${1}")
        respelled = ungrouped.str.replace(",", ".", literal=True)
        truth = pl.when(has_comma | point_groups).then(respelled).otherwise(text)
    elif decimal == "point":
        is_unclear = shaped(_NO_PAIR) & ~comma_groups
        cause = "seems to have a decimal comma, though decimal is point"
    else:
        shows_comma = (shaped(_NO_PAIR) if has_pairs else has_comma) & ~comma_groups
        is_foreign = shows_comma.any() & (shows_comma.sum() >= shows_point.sum())
        is_unclear = shows_comma | (is_foreign & (has_comma | point_groups))
    why = pl.when(is_negative).then(pl.lit(_WHICH_SIGN)).when(is_unclear).then(pl.lit(cause))
    return Answer(truth.alias("ground_truth"), "the answer '" + text + "' " + why)


def refuse_unclear(text: str, *, has_pairs: bool) -> None:
    """Raise for one answer that is ambiguous whatever the others are."""
    if re.search(_BRACKETED, text) or (not has_pairs and re.search(_BRACKETED_UNLESS_A_PAIR, text)):
        raise ValueError(f"the answer {text!r} {_WHICH_SIGN}")
    if re.search(_whole(_NO_PAIR), text) and not re.search(_whole(_COMMA_GROUPS), text):
        raise ValueError(f"the answer {text!r} seems to have a decimal comma: write a point")


def may_have_decimal_comma(text: str) -> bool:
    return bool(re.search(_whole(_WITH_COMMA), text) and not re.search(_whole(_COMMA_GROUPS), text))


def _whole(number: str) -> str:
    return f"{_BEFORE}(?:{number}){_AFTER}"
