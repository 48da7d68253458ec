"""Reads and checks a row's ground truth. Nothing that it leaves out is filled in by a guess."""

import inspect
import json
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from rlprep_verl.constraints import own
from rlprep_verl.constraints.checks import CHECKS, DETECT_LANGUAGE, RELATIONS
from rlprep_verl.constraints.language import languages
from rlprep_verl.grade import ScorerError

FIELDS = ("instruction_id_list", "kwargs")


class Constraint(NamedTuple):
    kind: str
    arguments: dict[str, Any]


def constraints_of(reference: Any) -> list[Constraint]:
    """Raises `ScorerError` unless each constraint can be checked here."""
    constraints = parsed(reference)
    for constraint in constraints:
        _verify(*constraint)
    return constraints


def parsed(reference: Any) -> list[Constraint]:
    """Parquet gives each constraint the arguments of all kinds, as nulls. These are dropped."""
    try:
        truth = _plain(json.loads(reference) if isinstance(reference, str) else reference)
        kinds, kwargs = (truth[field] for field in FIELDS)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ScorerError(
            "The ground truth must be a JSON object with instruction_id_list and kwargs."
        ) from None
    if not _is_texts(kinds):
        raise ScorerError("instruction_id_list must list the names of one or more constraints.")
    is_paired = isinstance(kwargs, list) and len(kwargs) == len(kinds)
    if not (is_paired and all(isinstance(each, dict | None) for each in kwargs)):
        raise ScorerError(f"kwargs must list one object for each constraint: {len(kinds)} here.")
    return [Constraint(kind, given or {}) for kind, given in zip(kinds, kwargs, strict=True)]


def _plain(value: Any) -> Any:
    """pandas turns lists into arrays, and whole numbers beside nulls into floats."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _signature(kind: str) -> inspect.Signature:
    if kind not in CHECKS and kind not in own.installed():
        nearest = _suggestion(kind, [*CHECKS, *own.installed()])
        raise ScorerError(
            f"No constraint is called {kind!r:.80}.{nearest} To add it, install a package that "
            f"registers it under {own.ENTRY_POINTS}."
        )
    if not callable(function := CHECKS.get(kind) or own.function_of(kind)):
        raise ScorerError(f"What is registered as {kind} is no function.")
    return inspect.signature(function)


def _verify(kind: str, arguments: dict[str, Any]) -> None:
    signature = _signature(kind)
    try:
        signature.bind("", **arguments)
    except TypeError:
        _, *names = signature.parameters
        hints = "".join(_suggestion(name, names) for name in arguments if name not in names)
        takes, has = (", ".join(each) or "no kwargs" for each in (names, arguments))
        raise ScorerError(f"{kind} takes {takes}, but the row has {has}.{hints}") from None
    if kind not in CHECKS:
        return
    if CHECKS[kind] in DETECT_LANGUAGE:
        languages()  # A missing extra must show whatever the response is.
    for name, value in arguments.items():
        if wanted := _unmet(name, signature.parameters[name].annotation, value):
            raise ScorerError(f"{name} of {kind} must be {wanted}, not {value!r:.80}.")
    if arguments.get("nth_paragraph", 0) > arguments.get("num_paragraphs", 0):
        raise ScorerError(f"nth_paragraph of {kind} must be at most num_paragraphs.")


def _unmet(name: str, annotation: object, value: Any) -> str | None:
    """What an argument must be, if it isn't that."""
    if annotation is int:
        least = 0 if name == "num_bullets" else 1  # Elsewhere, 0 is met always or never.
        return None if type(value) is int and value >= least else f"a whole number from {least}"
    if annotation is not str:
        return None if _is_texts(value) else "a list of one or more words"
    if name == "language" or name.endswith("relation"):
        known = languages() if name == "language" else list(RELATIONS)
        return None if value in known else f"one of {', '.join(known)}"
    if name == "letter":
        return None if _is_texts([value]) and len(value) == 1 else "one character"
    return None if _is_texts([value]) else "text"


def _is_texts(value: object) -> bool:
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(item, str) and item.strip() for item in items)


def _suggestion(name: str, known: list[str]) -> str:
    spellings = {spelling: each for each in known for spelling in (each, each.partition(":")[2])}
    nearest = get_close_matches(name[:200].lower(), spellings, n=1, cutoff=0.75)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
