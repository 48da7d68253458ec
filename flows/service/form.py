"""The service's forms: one flat field for each option of a command, taken from its model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any, TypeVar

from pydantic import BaseModel

from rlprep.flows.remedies import with_fields
from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.schemas.recipe import BuildOptions, Recipe

Function = TypeVar("Function", bound=Callable[..., Any])

_REMOVABLE = ("system", "instruction")
_EMPTY_TEXT = '""'
"""What to type for an empty text, because the UI sends nothing for an empty box."""


@dataclass(frozen=True)
class Form:
    options: type[BaseModel]
    argument: str
    """The name of the command's argument, which is the first field."""
    description: str
    overrides_recipe: bool = False
    """Whether a recipe may give the values, so that the form can't show defaults as chosen."""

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
        fields = {self.argument: argument}
        for name, field in options["properties"].items():
            field["description"] = with_fields(field["description"])
            fields[name] = _unset(name, field) if self.overrides_recipe else field
        return {
            "type": "object",
            "title": "Parameters",
            "required": [self.argument, *options.get("required", ())],
            "$defs": options.get("$defs", {}),
            "properties": {
                name: _plain(field) | {"title": name.strip("_"), "position": position}
                for position, (name, field) in enumerate(fields.items())
            },
        }

    def filled(self, values: Mapping[str, object]) -> dict[str, Any]:
        """The values of the fields that aren't empty."""
        given: dict[str, Any] = {}
        for name, value in values.items():
            if name in _REMOVABLE and isinstance(value, str) and value.strip() in ("", _EMPTY_TEXT):
                given[name] = ""
            elif value not in (None, "", [], {}):
                given[self.options.model_fields[name].alias or name] = value
        return given


BUILD = Form(
    BuildOptions,
    "dataset",
    "A built-in source, such as openai/gsm8k, or the path of a RECIPE.yaml. A field that you "
    "leave empty keeps the recipe's value, and one that you fill in replaces it.",
    overrides_recipe=True,
)


def recipe_from(dataset: str, values: Mapping[str, object]) -> Recipe:
    """The recipe that the form asks for. Empty fields don't override a recipe file."""
    return recipe_for(dataset.strip(), BUILD.filled(values))


def _unset(name: str, field: Mapping[str, Any]) -> dict[str, Any]:
    """The field with no value chosen. A switch, which is always on or off, becomes a menu."""
    default, description = field.get("default"), field["description"]
    if name in _REMOVABLE:
        description = description.replace("An empty one removes", f"Type {_EMPTY_TEXT} to remove")
    if default not in (None, [], {}):
        description += f" If empty: the recipe's value, or else {json.dumps(default)}."
    menu = [True, False] if field.get("type") == "boolean" else field.get("enum")
    return {**field, "default": None, "description": description, "enum": menu}


def _plain(field: Mapping[str, Any]) -> dict[str, Any]:
    """Show an optional value as one box that may stay empty, not as a choice of types."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    # A list of records, as in `examples`, belongs in a recipe. The form takes their file.
    kinds = [kind for kind in kinds if "$ref" not in kind.get("items", ())] or kinds
    merged = {**kinds[0], **field, "anyOf": None} if len(kinds) == 1 else field
    if items := merged.get("prefixItems"):  # The form has no control for a tuple.
        merged = {**merged, "items": items[0], "prefixItems": None}
    return {k: v for k, v in merged.items() if v is not None and k not in ("minLength", "minItems")}
