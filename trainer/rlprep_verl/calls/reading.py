"""Finding the tool calls in a text. What can't be read for certain raises `ValueError`."""

import json
import math
import re
from typing import Any

Call = dict[str, Any]
"""`{"name": ..., "arguments": {...}}`"""

MAX_CALLS = 256
_MAX_DEPTH = 64
_MAX_DIGITS = 1_000
_ARGUMENTS = ("arguments", "parameters")
_BOOKKEEPING = {"type", "id", "call_id", "index", "status"}
_OPEN, _CLOSE, _FENCE = "<tool_call>", "</tool_call>", "```"

_CALL_KEY = r"""["']?(?:name|arguments|parameters|function|tool_calls)\\?["']?\s{0,9}:"""
_ATTEMPT = re.compile(
    r"<\W{0,2}(?:tool(?!s>)|function|invoke|python_tag)|tool_call>|\[TOOL_CALL"
    rf"""|(?:\{{\s{{0,99}}\\?|(?=["'])){_CALL_KEY}""",
    re.IGNORECASE,
)
# A fence opens a block only if JSON with an object follows, since a reply may also show code.
_BLOCK = re.compile(rf"{_OPEN}|```(?:json|JSON|tool_call)?(?=[\s\[]{{0,99}}\{{)")
_BARE = re.compile(r"\s*(?:\[TOOL_CALLS\]|<\|python_tag\|>)?(?=[\s\[]{0,99}\{)")
_GAP = re.compile(r"\s*(?:[,;]\s*)?")
_INNER_FENCE = re.compile(r"\s*```(?:json)?")
_SPACE = re.compile(r"\s*")


def calls_in(text: str) -> list[Call]:
    """All the calls in a text, which is JSON alone, or prose around tagged or fenced blocks."""
    if bare := _BARE.match(text):
        calls, end = _run(text, bare.end())
        if end < len(text):
            raise ValueError("text follows a call that has no tags")
        return calls
    calls, prose, end = [], [], 0
    while block := _BLOCK.search(text, end):
        prose.append(text[end : block.start()])
        fence = _INNER_FENCE.match(text, block.end()) if block[0] == _OPEN else None
        found, end = _run(text, (fence or block).end())
        if fence:
            end = _past(_FENCE, text, end)
        end = _past(_CLOSE if block[0] == _OPEN else _FENCE, text, end)
        if len(calls := calls + found) > MAX_CALLS:
            raise ValueError(f"there are over {MAX_CALLS} calls")
    if attempts_call("\n".join([*prose, text[end:]])):
        raise ValueError("part of a call stands outside a block")
    return calls


def attempts_call(text: str) -> bool:
    """Whether the text holds a tag or a JSON key of a call, whole or not."""
    return _ATTEMPT.search(text) is not None


def calls_of(value: Any) -> list[Call]:
    """The calls in a decoded call, a list of them, or a message with `tool_calls`."""
    if isinstance(value, dict) and "tool_calls" in value:
        if value.keys() - {"tool_calls", "role", "content"}:
            raise ValueError("a message has other keys beside `tool_calls`")
        value = value["tool_calls"]
    return [call_of(each) for each in (value if isinstance(value, list) else [value])]


def call_of(value: Any) -> Call:
    """Other keys are refused, since a tool's schema would otherwise pass for a call to it."""
    if isinstance(value, dict) and value.keys() - _BOOKKEEPING == {"function"}:
        value = value["function"]
    if not (isinstance(value, dict) and isinstance(value.get("name"), str) and value["name"]):
        raise ValueError("a call is not an object with a `name`")
    keys = sorted(value.keys() - _BOOKKEEPING - {"name"})
    if len(keys) > 1 or (keys and keys[0] not in _ARGUMENTS):
        raise ValueError(f"a call has {str(keys)[:80]} where only `arguments` belongs")
    arguments = value[keys[0]] if keys else {}
    if isinstance(arguments, str):
        arguments = loads(arguments)
    if not isinstance(arguments, dict):
        raise ValueError("the arguments of a call are not an object")
    return {"name": value["name"], "arguments": arguments}


def loads(text: str) -> Any:
    """Decode JSON that has no repeated key, no infinite number or NaN, and no deep nesting."""
    value, end = _decode(text := text.strip(), 0)
    if end < len(text):
        raise ValueError("text follows the JSON")
    return value


def _run(text: str, start: int) -> tuple[list[Call], int]:
    """The calls in the JSON values that follow each other from `start`, and where they end."""
    calls: list[Call] = []
    while text.startswith(("{", "["), start := _skip(_GAP, text, start)):
        value, start = _decode(text, start)
        if not (found := calls_of(value)) or len(calls := calls + found) > MAX_CALLS:
            raise ValueError(f"a list has no call, or there are over {MAX_CALLS}")
    if not calls:
        raise ValueError("a block holds no call")
    return calls, start


def _past(closing: str, text: str, start: int) -> int:
    if not text.startswith(closing, start := _skip(_SPACE, text, start)):
        raise ValueError(f"a call is not followed by {closing}")
    return start + len(closing)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    level = [value]
    for _ in range(_MAX_DEPTH):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [x for each in nested for x in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return value, end
    raise ValueError("the JSON is nested too deeply")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return members


def _number(text: str) -> float:
    if len(text) <= _MAX_DIGITS:
        if text.lstrip("-").isdigit():
            return int(text)
        # A number too small for a float would otherwise equal 0.
        is_zero = not text.lower().partition("e")[0].strip("-0.")
        if math.isfinite(number := float(text)) and (number or is_zero):
            return number
    raise ValueError(f"the number {text[:20]} is out of range")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_int=_number, parse_constant=_number
)
