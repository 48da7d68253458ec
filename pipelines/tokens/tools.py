"""Reads tool schemas into the form in which verl hands them to a chat template.

verl passes each through its own models, which drop the keys that they don't know and put the
others in their own order. These models have the same fields.
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, JsonValue, ValidationError

from rlprep.pipelines.errors import UsageError, first_line, local_only


class _Property(BaseModel):
    type: str | list[str]
    description: str | None = None
    enum: list[JsonValue] | None = None


class _Parameters(BaseModel):
    type: str
    properties: dict[str, _Property]
    required: list[str] = []


class _Function(BaseModel):
    name: str
    description: str
    parameters: _Parameters = _Parameters(type="object", properties={})
    strict: bool = False


class _Tool(BaseModel):
    type: str
    function: _Function


class _Loader(yaml.SafeLoader):
    """Reads YAML as OmegaConf does: a date is text, and `1e3` is a number."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(?:\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def read_tools(location: str) -> list[JsonValue]:
    """Read verl's tool config, or a file with one or a list of schemas in OpenAI's form."""
    path = local_only(Path(location)).expanduser()
    try:
        text = path.read_text("utf-8-sig")
        document = json.loads(text) if path.suffix == ".json" else yaml.load(text, _Loader)
        entries = document.get("tools", [document]) if isinstance(document, dict) else document
        if not (entries and isinstance(entries, list)):
            raise ValueError("it lists no tools")
        return [_schema(entry, number) for number, entry in enumerate(entries, start=1)]
    except OSError as error:
        raise UsageError(f"Can't read the tool schemas {path}: {error.strerror}.") from error
    except (ValueError, yaml.YAMLError) as error:
        raise UsageError(f"The tool schemas {path} can't be used: {first_line(error)}.") from None


def _schema(entry: Any, number: int) -> JsonValue:
    is_config = isinstance(entry, dict) and entry.keys() & {"class_name", "tool_schema"}
    if is_config and not (entry := entry.get("tool_schema")):
        raise ValueError(
            f"tool {number} has no 'tool_schema'. Copy in the one that its class gives"
        )
    try:
        schema = _Tool.model_validate(entry).model_dump(exclude_unset=True, exclude_none=True)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the schema"
        raise ValueError(f"verl would refuse tool {number}, at {place}: {fault['msg']}") from None
    if is_config and "${" in json.dumps(schema):
        raise ValueError(f"tool {number} has a ${{...}} that only verl can fill in. Write it out")
    return schema
