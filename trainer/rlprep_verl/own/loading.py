"""What runs in a worker: importing a user's function, and reading what it returns."""

import asyncio
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from rlprep_verl.grade import Grade
from rlprep_verl.own.signature import Values, caller


class Verdict(NamedTuple):
    """It holds only plain values, for the caller can't import the user's classes."""

    score: float | None
    """None if the function gave no number."""
    format_ok: bool
    answer: str
    is_right: bool | None
    """The function's own `acc`, if it gave one."""
    shown: str
    """What it gave as its score, for an error message."""


def load(function: str, file: str = "", _checksum: str = "") -> Callable[[Values, Values], Verdict]:
    """`function` is a name in the file, or else `module:name`.

    The checksum only keeps an edited file from sharing workers with its earlier text.
    """
    os.dup2(2, 1)  # A scorer may print, and the caller's stdout may be for JSON.
    call = caller(_from_file(Path(file), function) if file else pkgutil.resolve_name(function))

    def judge(row: Values, options: Values) -> Verdict:
        result = call(row, options)
        return _verdict(asyncio.run(result) if inspect.iscoroutine(result) else result)

    return judge


def _from_file(path: Path, name: str) -> Any:
    path = path.expanduser().absolute()
    # Its siblings must not shadow installed packages, nor be shadowed by the working directory.
    installed = [entry for entry in sys.path if entry.startswith((sys.prefix, sys.base_prefix))]
    sys.path[:] = dict.fromkeys([*installed, str(path.parent), *sys.path])
    sys.dont_write_bytecode = True  # Bytecode would hide a second edit within one second.
    module = sys.modules["__rlprep_scorer__"] = ModuleType("__rlprep_scorer__")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    if not callable(function := vars(module).get(name)):
        known = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise LookupError(f"It has no function {name!r}. It has: {', '.join(known) or 'none'}.")
    return function


def _verdict(result: Any) -> Verdict:
    if isinstance(result, Grade):
        result = {"score": result.score, "format_ok": bool(result.format_ok), "pred": result.answer}
    keys = result if isinstance(result, Mapping) and "score" in result else {"score": result}
    format_ok, answer, accuracy = (keys.get(key) for key in ("format_ok", "pred", "acc"))
    return Verdict(
        _number(keys["score"]),
        format_ok is None or _number(format_ok) == 1,
        "" if answer is None else str(answer),
        None if _number(accuracy) is None else _number(accuracy) == 1,
        repr(keys["score"])[:200],
    )


def _number(value: Any) -> float | None:
    """Text is no number, though `float` would read it."""
    if getattr(value, "shape", None) == ():  # numpy's scalars, whose bool is no `Real`.
        value = value.item()
    return float(value) if isinstance(value, Real) else None
