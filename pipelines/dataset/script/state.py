"""Finds a row function whose result depends on the rows that it was given before.

A cache or a tally changes no row, so state alone is no fault. When a call changes what the function
holds, the call is made again, and the two results must agree.
"""

import copy
import itertools
import random
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Lock
from types import FunctionType, MethodType

from rlprep.pipelines.dataset.script.snapshot import codes
from rlprep.pipelines.dataset.script.unknown import Refusal
from rlprep.pipelines.source import Record, RowFunction, Skip

MODULE = "__rlprep_source__"
_WATCHED_ROWS = 20
_SMALL = 100  # Of a larger collection, only the length is watched.


def watched(function: RowFunction, held_by: Callable[[str], object]) -> RowFunction:
    """The function, tested on each split's first rows. `held_by` gives the code for a split."""
    lock, calls = Lock(), Counter[str]()

    def tested(example: Record, index: int, split: str) -> Record | Skip | None:
        code, spare = held_by(split), copy.deepcopy(example)
        before = set(_state(code, 0, "", set()))
        result = function(example, index, split)
        if changed := set(_state(code, 0, "", set())) - before:
            first, second = _spelled(result), None
            with suppress(Exception):
                second = _spelled(function(spare, index, split))
            if first != second:
                line, name, _ = min(changed)
                raise Refusal(
                    line,
                    f"keeps `{name}` from one row to the next, but rlprep makes rows in any order. "
                    "Use `idx` for a count and `random.Random(idx)` for chance, and leave "
                    "duplicates to rlprep",
                )
        return result

    def row(example: Record, index: int, split: str) -> Record | Skip | None:
        with lock:
            calls[split] += 1
            if calls[split] <= _WATCHED_ROWS:
                return tested(example, index, split)
        return function(example, index, split)

    return row


def _spelled(value: object) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))


def _state(value: object, line: int, name: str, seen: set[int]) -> Iterator[tuple[int, str, str]]:
    """Each value that the code reaches, after its function's line and its variable's name."""
    if value is None or isinstance(value, int | float | str | itertools.count):
        yield line, name, repr(value)
        return
    if id(value) in seen:
        return
    seen.add(id(value))
    inner: list[object] = []
    match value:
        case FunctionType():
            is_own = value.__module__ == MODULE
            for variable, held in _variables(value, is_own):
                yield from _state(held, value.__code__.co_firstlineno, variable, seen)
        case random.Random():
            yield line, name, str(hash(value.getstate()))
        case partial():
            inner = [value.func, *value.args, *value.keywords.values()]
        case MethodType():
            inner = [value.__func__, value.__self__]
        case dict() | list() | set() | tuple() | deque():
            yield line, name, f"{len(value)} items"
            if len(value) <= _SMALL:
                inner = list(value.values() if isinstance(value, dict) else value)
        case _ if getattr(value, "__module__", None) == MODULE:
            inner = [type(value), *getattr(value, "__dict__", {}).values()]
    for place, each in enumerate(inner):
        for at, variable, text in _state(each, line, name, seen):
            yield at, variable, f"{place} {text}"


def _variables(function: FunctionType, is_own: bool) -> Iterator[tuple[str, object]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            yield name, cell.cell_contents
    if is_own:
        names = sorted({name for each in codes(code) for name in each.co_names})
        yield from ((name, function.__globals__.get(name)) for name in names)
        defaults = reversed(function.__defaults__ or ())
        yield from zip(reversed(code.co_varnames[: code.co_argcount]), defaults, strict=False)
        yield from list(vars(function).items())
