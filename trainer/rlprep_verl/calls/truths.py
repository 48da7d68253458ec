"""The usual ways to write down the right calls, each read into one list of calls."""

import json
from collections.abc import Mapping
from typing import Any

from rlprep_verl.calls.matching import example, is_choice
from rlprep_verl.calls.reading import MAX_CALLS, Call, call_of, calls_in, loads

_WRAPPERS = ("expected_action", "ground_truth", "answers", "tool_calls")


def expected_calls(truth: Any) -> list[Call]:
    """The calls of a ground truth, given as text or decoded. Raises `ValueError` if unreadable."""
    calls = _read(truth if isinstance(truth, str) else json.dumps(truth, default=_plain))
    if len(calls) > MAX_CALLS:
        raise ValueError(f"there are over {MAX_CALLS} calls")
    _check_choices(calls)
    example(calls)
    return calls


def offered_tools(meta: Mapping[str, Any]) -> set[str] | None:
    """The names in `meta.tools`, or None if the row doesn't list its tools."""
    if not isinstance(tools := meta.get("tools"), list):
        return None
    schemas = (tool.get("function") or tool for tool in tools if isinstance(tool, dict))
    return {str(each["name"]) for each in schemas if isinstance(each, dict) and "name" in each}


def _read(truth: Any) -> list[Call]:
    if isinstance(truth, str):
        return _from_text(truth.strip())
    if isinstance(truth, list):
        return [call for each in truth for call in _read(each)]
    if not isinstance(truth := _without_nulls(truth), dict):
        raise ValueError("it is neither a call nor a list of calls")
    if wrapper := next((key for key in _WRAPPERS if key in truth), None):
        return _read(truth[wrapper])
    if truth.get("type") == "message" or truth.get("role") == "assistant":
        if "function_call" in truth:
            return _read(truth["function_call"])
        return calls_in(content) if isinstance(content := truth.get("content"), str) else []
    if len(truth) == 1:
        ((name, arguments),) = truth.items()
        arguments = _without_nulls(arguments)
        if isinstance(arguments, dict) and all(isinstance(x, list) for x in arguments.values()):
            return [{"name": name, "arguments": _possible(arguments)}]
    return [
        call_of({key: _without_nulls(x) if key == "function" else x for key, x in truth.items()})
    ]


def _from_text(text: str) -> list[Call]:
    try:
        decoded = loads(text)
    except ValueError:
        spoken = text.rpartition("</think>")[2] if text.startswith("<think>") else text
        # Prose alone may as well be the wrong column, so only ToolRL's tag shows that it's a reply.
        if not (calls := calls_in(spoken)) and "<response>" not in spoken:
            raise ValueError("it holds no call. Write [] if no call is right") from None
        return calls
    return _read(decoded)


def _possible(value: Any) -> Any:
    """BFCL lists the accepted values of each key, with an empty text if it may be left out."""
    if isinstance(value, list):
        return list(map(_possible, value))
    if not isinstance(value, dict):
        return value
    members = {}
    for key, listed in value.items():
        options = listed if isinstance(listed, list) else [listed]
        accepted = [_possible(option) for option in options if option != ""]
        if len(accepted) < len(options):
            members[key] = {"any_of": accepted, "optional": True}
        else:
            members[key] = accepted[0] if len(accepted) == 1 else {"any_of": accepted}
    return members


def _check_choices(value: Any) -> None:
    if is_choice(value) and not (
        isinstance(value["any_of"], list) and isinstance(value.get("optional", False), bool)
    ):
        raise ValueError("`any_of` must be a list, and `optional` true or false")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_choices(each)


def _without_nulls(value: Any) -> Any:
    """A column of structs gives each row the keys of all the others, as nulls."""
    return {k: x for k, x in value.items() if x is not None} if isinstance(value, dict) else value


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"it holds a {type(value).__name__}, which is not JSON")
    return value.tolist()
