"""Gives one row another answer, wherever it holds the old one, and records what it was."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from rlprep.pipelines.dataset.filters.edits_table import Edit
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.kinds.option_lists import items_of
from rlprep.pipelines.kinds.written import may_have_decimal_comma
from rlprep.pipelines.read.formats.values import Number, as_json, spelled
from rlprep.pipelines.source import Record
from rlprep.schemas.choice import LETTERS

FIXED_FROM = "fixed_from"
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_ANSWER_NAME = re.compile(
    r"(?i)(?:(?:expected|correct|gold(?:en)?|final|reference)_?)?"
    r"(?:ground_?truth|gt|answers?|solution|target)?"
)


def earlier_fixes(row: Record) -> list[Record]:
    found = _decoded(row["meta"]).get(FIXED_FROM)
    entries = found if isinstance(found, list) else []
    return [e for e in entries if isinstance(e, dict) and isinstance(e.get("row_id"), str)]


def ground_truth(row: Record, answer: str) -> str:
    """The ground truth that a typed answer stands for in this row."""
    kind, old = kind_for(row["scorer"]), row["ground_truth"]
    if kind.has_options:
        return _letter(answer, row["options"] or [])
    if kind.is_built_in and may_have_decimal_comma(answer) and "," not in old:
        raise ValueError("it may have a decimal comma. Write a point, or a space after the comma")
    truth = kind.from_text(answer)
    if isinstance(_decoded(old), dict) and kind.is_built_in and not _decoded(answer):
        truth = kind.from_targets([answer]) if isinstance(truth, str) else truth
    return truth if isinstance(truth, str) else as_json(truth, "the answer")


def _letter(answer: str, options: Sequence[str | None]) -> str:
    texts = dict(zip(LETTERS, options, strict=False))
    if texts.get(letter := answer.strip("().").upper()):
        return letter
    named = [letter for letter, text in texts.items() if (text or "").strip() == answer]
    letters = sorted({item.upper() for item in items_of(answer)})
    if not named and letters and all(map(texts.get, letters)):
        return "".join(letters)
    if not named or answer in map(str, range(len(texts) + 1)):  # It may count the options.
        raise ValueError(f"it names no option clearly. Write one of {', '.join(texts)}")
    return named[0]


def fixed(row: Record, edit: Edit, truth: str) -> Record:
    """The fields that change. A worked solution leads to the old answer, so it moves to `meta`."""
    old, options = row["ground_truth"], dict(zip(LETTERS, row.get("options") or (), strict=False))
    pairs = [(old, truth), (options.get(old), options.get(truth, truth))]
    if before := _decoded(old):
        after = _decoded(truth)
        pairs += [(before, after or truth), *((before[k], after[k]) for k in before if k in after)]
    elif after := _decoded(truth):  # One accepted answer has become a list of them.
        pairs.append(({key: [old] for key in after}, after))
    was = {"answer": old, "row_id": edit.row_id, "note": edit.note}
    was |= {"solution": row["solution"]} if row["solution"] else {}
    meta = _replaced(_decoded(row["meta"]), pairs) | {FIXED_FROM: [*earlier_fixes(row), was]}
    changes = {"ground_truth": truth, "meta": as_json(meta, "meta")}
    changes["solution"] = truth if row["solution"] == old else ""
    if tools := _decoded(row.get("tools_kwargs")):
        calls = {name: _replaced(call, pairs) for name, call in tools.items()}
        changes["tools_kwargs"] = as_json(calls, "tools_kwargs")
    return changes


def _replaced(value: Any, pairs: Sequence[tuple[Any, Any]], *, is_answer: bool = False) -> Any:
    """Replace copies of the old answer. Only a name tells them from values that equal it."""
    for old, new in pairs if is_answer and value is not None else ():
        with suppress(ArithmeticError, TypeError):
            if isinstance(value, Number) and Decimal(value) == Decimal(str(old)):
                return Number(new) if _NUMBER.fullmatch(new) else new
        if value == old:
            return new
    if isinstance(value, dict):
        return {
            key: _replaced(item, pairs, is_answer=is_answer or bool(_ANSWER_NAME.fullmatch(key)))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_replaced(item, pairs, is_answer=is_answer) for item in value]
    return value


def _decoded(text: str | None) -> Any:
    """The object that JSON text holds, or else an empty one."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := spelled.decode(text or ""), dict):
            return value
    return {}
