"""The variables that a chat template is given: verl's `data.apply_chat_template_kwargs`."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator

# verl sets the first of these itself, and the others would cut or pad a prompt.
_RESERVED = frozenset(
    {"messages", "conversation", "tools", "add_generation_prompt", "continue_final_message"}
    | {"tokenize", "tokenizer_kwargs", "padding", "truncation", "max_length", "return_tensors"}
    | {"return_dict", "return_assistant_tokens_mask"}
)


def _typed(value: Any) -> Any:
    """Recipes and flags give text, and to a template the text "false" is true."""
    if isinstance(value, dict):
        return {_name(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item) for item in value]
    plain = r"(?i)true|false|null|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?"
    if isinstance(value, str) and re.fullmatch(plain, value):
        return json.loads(value.lower())
    return value


def _name(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII):
        raise ValueError(f"{key!r} is not the name of a variable")
    return key


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    if reserved := sorted(options.keys() & _RESERVED):
        hint = "; give the key 'tools' a file" * ("tools" in reserved)
        raise ValueError(f"{reserved[0]!r} is not for a template's options to set{hint}")
    typed: dict[str, Any] = _typed(options)
    if not isinstance(typed.get("chat_template", ""), str):
        raise ValueError("'chat_template' must be a template, or the name of one")
    return typed


TemplateOptions = Annotated[dict[str, Any], AfterValidator(_checked)]
