"""Converts Python values, from JSON or a user's function, to the types that a source asks for.

Each function raises ValueError, naming the field, for a value that it can't take as it is.
"""

import ast
import base64
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from rlprep.pipelines.read.formats.labels import OPTION_LIST, stored_as, takes_lists
from rlprep.pipelines.source import ANY

MAX_DEPTH = 64

_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Number(str):
    """A JSON number kept as it was written, so that `1.0` is not `1` and no digit is lost."""

    __slots__ = ()


class SpelledFloat(float):
    """A value that a user's code sees as a float, but that prints as it was written in the file."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __getnewargs__(self) -> tuple[str]:  # type: ignore[override]
        return (self._text,)


spelled = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)


def as_text(value: object, name: str) -> str | None:
    match value := _as_python(value):
        case None:
            return None
        case str():
            if not value.isascii():
                try:
                    value.encode()
                except UnicodeEncodeError:
                    raise ValueError(f"{name!r} holds half of a surrogate pair") from None
            return str(value)
        case bool():
            return json.dumps(value)
        case int() | float() | Decimal() | date() | time() | timedelta():
            return str(value)
    raise ValueError(f"{name!r} is not text")


def as_json(value: object, name: str, depth: int = 0) -> str:
    if depth > MAX_DEPTH:
        raise ValueError(f"{name!r} nests over {MAX_DEPTH} levels deep")
    match value := _as_python(value):
        case None:
            return "null"
        case Mapping():
            members = (
                f"{_quoted(as_text(key, name) or '')}:{as_json(item, name, depth + 1)}"
                for key, item in value.items()
            )
            return f"{{{','.join(members)}}}"
        case list() | tuple():
            return f"[{','.join(as_json(item, name, depth + 1) for item in value)}]"
        case bytes():
            return _quoted(base64.b64encode(value).decode())
        case Number() | bool() | int() | float():
            return str(as_text(value, name))
    return _quoted(as_text(value, name))


def conformed(value: object, name: str, dtype: Any) -> Any:
    if (value := _as_python(value)) is None:
        return None
    if dtype is ANY:
        return as_json(value, name)
    if dtype is OPTION_LIST:
        with suppress(ValueError):
            value = conformed(value, name, pl.List(pl.String))
        return as_json(value, name)
    if takes_lists(dtype) and isinstance(value, list):
        return as_json(conformed(value, name, pl.List(pl.String)), name)
    match stored_as(dtype):
        case pl.String:
            return as_text(value, name)
        case pl.List(inner=inner):
            return [conformed(item, name, inner) for item in _items(value, name, inner)]
        case pl.Struct(fields=fields) if isinstance(value, Mapping):
            return {
                f.name: conformed(value.get(f.name), f"{name}.{f.name}", f.dtype) for f in fields
            }
        case pl.Binary if isinstance(value, bytes):
            return value
        case pl.Binary if isinstance(value, str):
            try:
                return base64.b64decode(value, validate=True)
            except ValueError:
                raise ValueError(f"{name!r} is not base64") from None
    return _scalar(value, name, dtype)


def _scalar(value: object, name: str, dtype: Any) -> object:
    text = "" if isinstance(value, Mapping | list) else str(as_text(value, name))
    try:
        if dtype.is_integer() and pl.Series([int(text)]).cast(dtype, strict=False)[0] is not None:
            return int(text)
        if dtype.is_float():
            return float(text)
        if dtype == pl.Boolean:
            return {"true": True, "false": False}[text.lower()]
    except (ValueError, KeyError, OverflowError):
        pass
    raise ValueError(f"{name!r} is not {dtype}")


def _items(value: object, name: str, inner: Any) -> list[Any] | tuple[Any, ...]:
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = parsed_list(value)
    if isinstance(value, Mapping) and inner == pl.Struct:
        return [value]  # A single image is accepted as a list of one.
    if isinstance(value, str) and inner == pl.Struct and "bytes" in inner.to_schema():
        raise ValueError(f'{name!r} is text, where an image is wanted as {{"bytes": BASE64}}')
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name!r} is not a list")
    return value


def parsed_list(text: str) -> object:
    """Parse a list that a CSV cell holds as JSON or as a Python literal, as pandas writes it."""
    try:
        return spelled.decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        # NumPy prints `['a' 'b']`, which Python would read as one text.
        is_joined = any(joint in text for joint in ("' '", "'\n", "\" '", "' \""))
        return None if is_joined or len(text) > 100_000 else ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, MemoryError, TypeError, RecursionError):
        return None


def _as_python(value: object) -> object:
    """Convert NumPy's values to Python's, and NaN or infinity to None."""
    if isinstance(value, str):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
