"""Copies a function with all that it can reach, as it is when the script maps it.

rlprep calls the function after the script has ended, when a loop's variable or a prompt may hold
another value. The copy also shows whether the function needs anything that was left out.
"""

import copy
import dis
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from rlprep.pipelines.dataset.script.rows import Rows
from rlprep.pipelines.dataset.script.unknown import Refusal, Unknown, cause

_TABLE = (
    "loads a dataset that the row function reads. Load it a second time for that, above "
    '`if __name__ == "__main__":`'
)


class Snapshot:
    def __init__(self, names: dict[str, Any]) -> None:
        self._live, self._names = names, dict(names)
        self._copies: dict[int, Any] = {}
        self._arguments: dict[str, Unknown] = {}
        self._is_in_place = False
        self.words: set[str] = set()
        """Every global name and attribute that the copied code mentions."""
        self.packages: set[str] = set()
        """The packages whose modules, functions or objects it reaches."""
        self.shared: dict[str, Any] = {}
        """The globals that are read by code that can't be copied, such as a class's."""

    def take(self, value: Any) -> Any:
        taken = self._copy(value)
        for name in sorted(self.words & self._arguments.keys()):
            raise cause(self._arguments[name])
        return taken

    def _copy(self, value: Any) -> Any:
        if isinstance(value, Unknown):
            raise cause(value)
        if isinstance(value, Rows):
            raise Refusal(value.load.line, _TABLE)
        if id(value) not in self._copies:
            self._copies[id(value)] = value
            self._copies[id(value)] = self._made(value)
        return self._copies[id(value)]

    def _made(self, value: Any) -> Any:
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        is_own = home == self._live["__name__"]
        self.packages.add(str(home).partition(".")[0])
        match value:
            case FunctionType() if value.__globals__ is self._live:
                return self._function(value)
            case partial():
                arguments = self._copy(value.args)
                return partial(self._copy(value.func), *arguments, **self._copy(value.keywords))
            case MethodType() if is_own:
                return MethodType(self._copy(value.__func__), self._copy(value.__self__))
            case dict() if type(value) is dict:
                return {key: self._copy(item) for key, item in value.items()}
            case _ if type(value) in (list, tuple, set):
                return type(value)(map(self._copy, value))
            case Namespace():
                fields = vars(value)
                self._arguments |= {k: v for k, v in fields.items() if isinstance(v, Unknown)}
                known = {k: self._copy(v) for k, v in fields.items() if k not in self._arguments}
                return Namespace(**fields | known)
            case type() if is_own:
                self._inspect(*value.__bases__, *vars(value).values())
            case _ if hasattr(value, "__wrapped__"):
                self._inspect(value.__wrapped__)
            case _ if (is_own or isinstance(value, SimpleNamespace)) and hasattr(value, "__dict__"):
                self._copy(type(value))
                vars(twin := copy.copy(value)).update(self._copy(vars(value)))
                return twin
        return value

    def _inspect(self, *values: Any) -> None:
        before, self._is_in_place = self._is_in_place, True
        for value in values:
            self._copy(value)
        self._is_in_place = before

    def _function(self, function: FunctionType) -> FunctionType:
        cells = [(old, CellType()) for old in function.__closure__ or ()]
        twin = FunctionType(function.__code__, self._names, closure=tuple(new for _, new in cells))
        self._copies[id(function)] = twin
        twin.__defaults__ = self._copy(function.__defaults__)
        twin.__kwdefaults__ = self._copy(function.__kwdefaults__)
        vars(twin).update(vars(function))
        for old, new in cells:
            with suppress(ValueError):  # The variable has no value yet.
                new.cell_contents = self._copy(old.cell_contents)
        for code in codes(function.__code__):
            self.words.update(code.co_names)
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL" and (name := step.argval) in self._live:
                    self._names[name] = self._copy(self._live[name])
                    if self._is_in_place:
                        self.shared[name] = self._live[name]
        return twin


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)
