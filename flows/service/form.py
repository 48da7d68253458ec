"""The build form: one flat field for each option of `rlprep build`, taken from its model."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.schemas.recipe import BuildOptions, Recipe

Function = TypeVar("Function", bound=Callable[..., Any])

_DATASET = {
    "type": "string",
    "description": "A built-in source, such as openai/gsm8k, or the path of a RECIPE.yaml.",
}


def with_fields(function: Function) -> Function:
    """Spell out the function's `**options`: Prefect passes only what a signature names."""
    names = BuildOptions.model_fields
    options = (Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in names)
    dataset = Parameter("dataset", Parameter.POSITIONAL_OR_KEYWORD)
    function.__dict__["__signature__"] = Signature([dataset, *options])
    return function


def schema() -> dict[str, Any]:
    options = BuildOptions.model_json_schema(by_alias=False)
    fields = {"dataset": _DATASET, **options["properties"]}
    return {
        "type": "object",
        "title": "Parameters",
        "required": ["dataset"],
        "$defs": options.get("$defs", {}),
        "properties": {
            name: _plain(field) | {"title": name.strip("_"), "position": position}
            for position, (name, field) in enumerate(fields.items())
        },
    }


def recipe_from(dataset: str, values: Mapping[str, object]) -> Recipe:
    """The recipe that the form asks for. Untouched fields don't override a recipe file."""
    given = {}
    for name, value in values.items():
        field = BuildOptions.model_fields[name]
        default = to_jsonable_python(field.get_default(call_default_factory=True))
        if value not in (None, "", [], default):
            given[field.alias or name] = value
    return recipe_for(dataset.strip(), given)


def _plain(field: Mapping[str, Any]) -> dict[str, Any]:
    """Show an optional value as one box that may stay empty, not as a choice of types."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    # A list of records, as in `examples`, belongs in a recipe. The form takes their file.
    kinds = [kind for kind in kinds if "$ref" not in kind.get("items", ())] or kinds
    merged = {**kinds[0], **field, "anyOf": None} if len(kinds) == 1 else field
    if items := merged.get("prefixItems"):  # The form has no control for a tuple.
        merged = {**merged, "items": items[0], "prefixItems": None}
    return {k: v for k, v in merged.items() if v is not None and k not in ("minLength", "minItems")}
