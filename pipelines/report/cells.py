"""Makes long cells, and those that hold JSON, fit to read."""

import json
from typing import Any

_MOST_JSON_CHARS = 32 << 20
_TEST_KEYS = ("inputs", "outputs", "assert_case")


def cut(text: str | None, whole: int = 100_000, part: int = 100_000) -> str:
    """A text of up to `whole` characters, or the first `part` of a longer one."""
    return text[:part] + "…" if text and len(text) > whole else text or ""


def indented(value: object) -> str | None:
    """An object or a list, or the JSON text of one, as indented JSON. None for any other text."""
    try:
        found = _parsed(value)
        # A list of numbers is more likely an interval or a vector, and reads best on one line.
        if found is None or (isinstance(found, list) and all(_is_number(x) for x in found)):
            return None
        return _encodable(json.dumps(found, indent=2, ensure_ascii=False, default=str))
    except RecursionError:
        return None


def code_tests(truth: str | None, most: int) -> dict[str, Any] | None:
    """The first tests in a ground truth, each as labelled texts. None if it holds no tests."""
    found = _parsed(truth)
    if not isinstance(found, dict):
        return None
    inputs, outputs, programs = (found.get(key) or [] for key in _TEST_KEYS)
    if not all(isinstance(each, list) for each in (inputs, outputs, programs)):
        return None
    cases = [{"program": program} for program in programs[:most]] or [
        {"input": a, "expected output": b} for a, b in zip(inputs[:most], outputs, strict=False)
    ]
    if not cases or len(inputs) != len(outputs):
        return None
    return {
        "count": len(programs or inputs),
        "cases": [{label: _as_text(value) for label, value in case.items()} for case in cases],
        "others": indented({k: v for k, v in found.items() if k not in _TEST_KEYS} or None),
    }


def _parsed(value: object) -> object:
    if isinstance(value, str) and len(value) <= _MOST_JSON_CHARS:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict | list) else None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _as_text(value: object) -> str:
    return _encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 can't."""
    return text.encode(errors="backslashreplace").decode()
