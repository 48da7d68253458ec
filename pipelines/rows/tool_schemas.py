"""The tools that a prompt offers. Stock verl passes no row's tools to the chat template, so they
are written into the system message.
"""

import json
from typing import Any

from rlprep.pipelines.read.formats.values import as_json, parsed_list
from rlprep.pipelines.source import Record

_PARAMETERS = ("parameters", "input_schema", "inputSchema")
_OPENING = "These tools are available. Each line describes one, in JSON:\n<tools>\n"
_CLOSING = (
    "\n</tools>\n\nTo call a tool, write its name and arguments as JSON, in one block for each "
    'call:\n<tool_call>\n{"name": "TOOL", "arguments": {"PARAMETER": VALUE}}\n</tool_call>\n'
    "If no tool suits the request, reply without a call."
)


def structure_in(cell: str | None, name: str) -> Any:
    """Decode a cell's JSON. The cell may in turn hold JSON, or a Python list, as text."""
    try:
        value = _without_nulls(json.loads(cell or "null"))
    except ValueError:
        value = cell
    if not isinstance(value, str):
        return value
    if (parsed := parsed_list(value.strip() or "[]")) is None:
        raise ValueError(f"{name} is text that is not JSON")
    return json.loads(as_json(parsed, name))


def _without_nulls(value: Any) -> Any:
    """A parquet struct gives each row every row's fields, the others as null."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def object_in(value: Any, name: str) -> Record:
    """An object, which may be given as JSON text."""
    value = structure_in(json.dumps(value), name) if isinstance(value, str) else value
    if not isinstance(value, dict) and value not in (None, []):
        raise ValueError(f"{name} is not an object")
    return value or {}


def read_tools(cell: str | None) -> list[Record]:
    """Read OpenAI's, the Responses API's or bare function schemas, or raise ValueError."""
    given = structure_in(cell, "tool_schemas") or []
    tools = []
    for place, item in enumerate(given if isinstance(given, list) else [given]):
        tool = object_in(item, where := f"tool_schemas[{place}]")
        schema = object_in(tool.get("function") or tool, where)
        if tool.get("type") not in (None, "function"):
            raise ValueError(f"{where} has the type {str(tool['type'])[:40]!r}, not 'function'")
        if not (isinstance(name := schema.get("name"), str) and name.strip()):
            raise ValueError(f"{where} has no name")
        parameters = next(filter(None, map(schema.get, _PARAMETERS)), None)
        others = [key for key, value in schema.items() if value and isinstance(value, dict | list)]
        if others and schema.keys().isdisjoint(_PARAMETERS):
            raise ValueError(f"{where} has no `parameters`, and {others[0][:40]!r} would be lost")
        parameters = object_in(parameters, f"{where}.parameters")
        if schema.get("required"):
            parameters.setdefault("required", schema["required"])
        description = schema.get("description") or ""
        tools.append({"name": name, "description": description, "parameters": parameters})
    return tools


def tools_section(prompt: list[Any]) -> str:
    """The part of a prompt that `with_tools` wrote, or an empty text."""
    _, opening, rest = _system_text(prompt).partition(_OPENING)
    return opening + rest


def with_tools(prompt: list[Any], tools: list[Record]) -> list[Any]:
    """The prompt with the tools listed once. A list that its author wrote is left as it is."""
    listed = _system_text(prompt).partition(_OPENING)[0].partition("<tools>")[2]
    if all(tool["name"] in listed for tool in tools):
        return prompt
    lines = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
    return with_section(prompt, _OPENING + lines + _CLOSING)


def with_section(prompt: list[Any], section: str) -> list[Any]:
    if not section:
        return prompt
    own = _system_text(prompt).partition(_OPENING)[0].rstrip()
    system = {"role": "system", "content": f"{own}\n\n{section}" if own else section}
    return [system, *prompt[_opens_with_system(prompt) :]]


def _opens_with_system(prompt: list[Any]) -> bool:
    return bool(prompt and prompt[0] and prompt[0]["role"] == "system")


def _system_text(prompt: list[Any]) -> str:
    return (prompt[0]["content"] or "") if _opens_with_system(prompt) else ""
