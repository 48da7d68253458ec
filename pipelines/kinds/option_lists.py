"""Splits an answer that names several options, such as `A, C`, `AC` or `[0, 2]`."""

import json
import re
from contextlib import suppress

from rlprep_verl.choices.several import is_set

_JOINT = r"(?:[\s,;&\u3001\uff0c]|\band\b)+"
_ITEM = r"""['"(]?(?:[A-Za-z]|[0-9]{1,2})['")]?"""
MAY_BE_LIST = rf"^\[|^[A-Z]{{2,}}$|^{_ITEM}{_JOINT}{_ITEM}"


def items_of(answer: str, *, is_text: bool = False) -> list[str]:
    """The items, or none. Only a JSON list can hold options' texts, which may have commas."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(answer), list):
            is_plain = all(type(item) in (str, int) for item in items)
            texts = [str(item).strip().encode().decode() for item in items]
            return texts if is_plain else []
    if is_text:
        return []
    if is_set(answer):
        return list(answer)
    items = re.split(_JOINT, answer.removeprefix("[").removesuffix("]").strip())
    is_list = all(re.fullmatch(_ITEM, item) for item in items)
    return [item.strip("'\"()") for item in items] if is_list else []
