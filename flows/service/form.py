"""The service's forms: one flat field for each option of a command, taken from its model."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.schemas.recipe import BuildOptions, Recipe

Function = TypeVar("Function", bound=Callable[..., Any])

# The UI sends the same for an untouched box as for an emptied one.
_NOTHING = '""'


@dataclass(frozen=True)
class Form:
    options: type[BaseModel]
    argument: str
    """The name of the command's argument, which is the first field."""
    description: str
    overrides: bool = False
    """Whether a filled field replaces a recipe's key. No field then starts out with a value."""

    def with_fields(self, function: Function) -> Function:
        """Spell out the function's `**options`: Prefect passes only what a signature names."""
        names = self.options.model_fields
        options = (Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in names)
        argument = Parameter(self.argument, Parameter.POSITIONAL_OR_KEYWORD)
        function.__dict__["__signature__"] = Signature([argument, *options])
        return function

    def schema(self) -> dict[str, Any]:
        options = self.options.model_json_schema(by_alias=False)
        argument = {"type": "string", "description": self.description}
        fields = {name: _plain(field) for name, field in options["properties"].items()}
        if self.overrides:
            fields = {name: _unset(field) for name, field in fields.items()}
        fields = {self.argument: argument, **fields}
        return {
            "type": "object",
            "title": "Parameters",
            "required": [self.argument, *options.get("required", ())],
            "$defs": options.get("$defs", {}),
            "properties": {
                name: field | {"title": name.strip("_"), "position": position}
                for position, (name, field) in enumerate(fields.items())
            },
        }

    def filled(self, values: Mapping[str, object]) -> dict[str, Any]:
        """The values of the fields that were touched."""
        given = {}
        for name, value in values.items():
            field = self.options.model_fields[name]
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            is_default = value == to_jsonable_python(default) and not self.overrides
            if value not in (None, "", [], {}) and not is_default:
                given[field.alias or name] = "" if value == _NOTHING else value
        return given

    def reworded(self, message: str) -> str:
        """The message with fields in place of flags, except in the commands that it quotes."""
        fields = {name.strip("_") for name in self.options.model_fields}

        def field(found: re.Match[str]) -> str:
            name = (found[1] or "").replace("-", "_")
            return f"the field {name!r}" if name in fields else found[0]

        return re.sub(r"`[^`]*`|(?<![\w-])--([a-z][a-z-]*)", field, message)


BUILD = Form(
    BuildOptions,
    "dataset",
    "A built-in source, such as openai/gsm8k, or the path of a RECIPE.yaml.",
    overrides=True,
)


def recipe_from(dataset: str, values: Mapping[str, object]) -> Recipe:
    """The recipe that the form asks for. Untouched fields don't override a recipe file."""
    return recipe_for(dataset.strip(), BUILD.filled(values))


def _unset(field: Mapping[str, Any]) -> dict[str, Any]:
    """A field that starts out empty. A switch can't, so it becomes a choice of true or false."""
    shown = {key: value for key, value in field.items() if key != "default"}
    words = shown["description"].replace("An empty one removes it.", f"{_NOTHING} removes it.")
    if (default := field.get("default")) not in (None, [], {}):
        words += f" Left empty, it is the recipe's value, or else {str(default).lower()}."
    choice = {"enum": [True, False]} if field.get("type") == "boolean" else {}
    return shown | choice | {"description": words}


def _plain(field: Mapping[str, Any]) -> dict[str, Any]:
    """Show an optional value as one box that may stay empty, not as a choice of types."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    # A list of records, as in `examples`, belongs in a recipe. The form takes their file.
    kinds = [kind for kind in kinds if "$ref" not in kind.get("items", ())] or kinds
    merged = {**kinds[0], **field, "anyOf": None} if len(kinds) == 1 else field
    if items := merged.get("prefixItems"):  # The form has no control for a tuple.
        merged = {**merged, "items": items[0], "prefixItems": None}
    return {k: v for k, v in merged.items() if v is not None and k not in ("minLength", "minItems")}
