"""Stands for a value that only the script's real work would give."""

from collections.abc import Callable
from typing import Any, NoReturn, Self


class Refusal(BaseException):
    """A line that can't be honoured. It is no `Exception`, so that the script can't catch it."""

    def __init__(self, line: int, why: str) -> None:
        super().__init__(why)
        self.line, self.why = line, why


class Unresolved(Refusal):
    """An unknown value was needed. The statement may still be one that can be left out."""


class Unknown:
    """What is computed from it is unknown too, and nothing can be decided by it."""

    _end = ""
    """How it ends, if it is a path of which only the folder is unknown."""

    def __init__(self, line: int, why: str, imported: str = "", attribute: str = "") -> None:
        self._line, self._why, self._imported, self._attribute = line, why, imported, attribute

    def _fail(self, *_: object, **__: object) -> NoReturn:
        raise Unresolved(self._line, self._why)

    def _same(self, *_: object) -> Self:
        return self

    def __getattr__(self, name: str) -> "Unknown":
        if name.startswith("__"):
            raise AttributeError(name)
        return Unknown(self._line, self._why, self._imported and f"{self._imported}.{name}", name)

    def __getitem__(self, key: object) -> Any:
        return self

    def __add__(self, end: object) -> Any:
        return ending_in(self, self._end + end if isinstance(end, str) else "")

    def __truediv__(self, end: object) -> Any:
        return ending_in(self, end)

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _same
    __rtruediv__ = __floordiv__ = __mod__ = _same
    __bool__ = __iter__ = __len__ = __contains__ = __call__ = __index__ = __float__ = _fail
    __lt__ = __le__ = __gt__ = __ge__ = __enter__ = __exit__ = __setitem__ = _fail
    __eq__ = __ne__ = __hash__ = __str__ = __repr__ = __format__ = __mro_entries__ = _fail


def cause(value: Unknown) -> Unresolved:
    return Unresolved(value._line, value._why)


def ending_in(value: Unknown, end: object) -> Unknown:
    joined = Unknown(value._line, value._why)
    joined._end = end if isinstance(end, str) else ""
    return joined


def known_end(path: object) -> object:
    return path._end if isinstance(path, Unknown) else path


def imported_as(value: Unknown) -> str:
    """The full name of something from a module that is not installed, or else nothing."""
    return value._imported


def attribute_of(value: Unknown) -> str:
    return value._attribute


def or_unknown(compute: Callable[[], Any]) -> Any:
    try:
        return compute()
    except Unresolved as error:
        return Unknown(error.line, error.why)
