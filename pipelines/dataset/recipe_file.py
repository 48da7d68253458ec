"""Recipe files. A value is read as the text that was typed: `007` is not 7, nor `No` false."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from rlprep.pipelines.errors import UsageError, first_line, suggestion
from rlprep.pipelines.read.formats.text import decoded
from rlprep.schemas.dataset_ref import RecipeFile, parse_dataset
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.recipe import MixMember, Recipe
from rlprep.schemas.values import anchored, without_secrets

_MAX_BYTES = 1 << 20
_MAX_DEPTH = 8
_NOTHING = ("", "~", "null", "Null", "NULL")
_INPUT_KEYS = {"from", "from_", "revision", "sample"}
_WORDING = ("question", "system", "instruction", "answer_after", "answer_pattern")


def recipe_for(
    dataset: str | None, options: Mapping[str, object], spelled: Callable[[str], str] = str
) -> Recipe:
    """The recipe that a dataset's name or path and these options ask for.

    `spelled` turns a key into the caller's word for it in an error, such as `--near-dedup`.
    """
    if "from" in options and "from_" in options:
        raise UsageError("'from' and 'from_' are the same option: give one.")
    options = {"from" if key == "from_" else key: value for key, value in options.items()}
    try:
        dataset = dataset and without_secrets(dataset)
        if isinstance(ref := parse_dataset(dataset), RecipeFile):
            return load_recipe(ref.path.expanduser(), options)
        return Recipe.model_validate(
            options if dataset is None else {"dataset": dataset, **options}
        )
    except ValueError as error:
        raise UsageError(describe_errors(error, spelled)) from None


def dataset_of(recipe: Recipe) -> DatasetSpec:
    """The keys that describe the recipe's dataset, without those of a build."""
    keys = recipe.model_dump(include=set(DatasetSpec.model_fields), exclude_unset=True)
    return DatasetSpec.model_validate(keys)


def describe_errors(error: ValueError, spelled: Callable[[str], str] = str) -> str:
    """One line for each wrong option. Values are not echoed, because one may hold a secret."""
    if not isinstance(error, ValidationError):
        return str(error)
    lines = []
    for fault in error.errors():
        option = f"{spelled(str(fault['loc'][0]).strip('_'))}: " if fault["loc"] else ""
        is_unknown = fault["type"] == "extra_forbidden"
        lines.append(_unknown_key(fault, spelled) if is_unknown else option + _message(fault))
    return "\n".join(lines)


def load_recipe(path: Path, overrides: Mapping[str, object] | None = None) -> Recipe:
    """Paths in a recipe are relative to its folder. `overrides` are options given beside it."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("it is over 1 MB, which no recipe is")
        # Editors and web pages put in no-break spaces, which YAML would take for part of a key.
        text = decoded(path.read_bytes())
        text = re.sub(r"(?m)^[ \xa0]+|(?<=[:-])\xa0|\xa0+$", lambda m: " " * len(m[0]), text)
        keys, options = _keys(text), dict(overrides or {})
        if options.get("from"):
            options["from"] = anchored(options["from"], Path.cwd())
        if options.get("sample") is False and "sample" not in keys:
            del options["sample"]  # It chooses no input, so the file's stays.
        # A key may need an option, as `min_pass_rate` needs `rollouts`, so they are checked
        # together. The options are then applied again, because their paths are not the file's.
        chosen = _INPUT_KEYS if keys.keys() & _INPUT_KEYS else set()
        keys |= {key: value for key, value in options.items() if key not in chosen}
        return Recipe.model_validate(keys).anchored(path.absolute().parent).overridden(options)
    except OSError as error:
        raise UsageError(f"Can't read the recipe {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise UsageError(f"{path}: {'; '.join(map(_describe, error.errors()))}") from None
    except yaml.MarkedYAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {_syntax_fault(error, text)}.") from None
    except RecursionError:
        raise UsageError(f"{path} can't be read: it nests too deeply.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise UsageError(f"{path} can't be read: {first_line(error)}.") from None


def _keys(text: str) -> dict[str, Any]:
    """The file's keys in snake case, without those that have no value."""
    document = _value(yaml.compose(text, yaml.BaseLoader))
    if not isinstance(document, dict):
        raise ValueError("it must hold keys and values, such as `dataset: openai/gsm8k`")
    keys = {_snake_case(key): value for key, value in document.items()}
    if len(keys) < len(document):
        raise ValueError("one key stands twice, in two spellings")
    return {key: value for key, value in keys.items() if value is not None}


def _snake_case(key: str) -> str:
    return re.sub(r"[- ]", "_", key.lower())


def _value(node: yaml.Node | None, depth: int = 0, seen: set[int] | None = None) -> Any:
    seen = set() if seen is None else seen
    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in _NOTHING else node.value
    if node is None:
        return None
    # An alias to a collection can expand without bound.
    if depth > _MAX_DEPTH or id(node) in seen:
        raise ValueError(
            f"line {node.start_mark.line + 1} nests too deeply, or is reused by an alias"
        )
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, depth + 1, seen) for item in node.value]
    values: dict[str, Any] = {}
    for key, item in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError(f"the key on line {line} is no text; put a template in quotes")
        if key.value in values:
            raise ValueError(f"the key {key.value!r} stands twice, again on line {line}")
        if _snake_case(key.value) in _WORDING and _is_cut_by_hashes(item):
            raise ValueError(
                f"{key.value}: # starts a comment on line {line}; put the value in quotes"
            )
        values[key.value] = _value(item, depth + 1, seen)
    return values


def _is_cut_by_hashes(node: yaml.Node) -> bool:
    """Whether YAML took a marker for a comment, as in `answer_after: ####`."""
    if not isinstance(node, yaml.ScalarNode) or node.style is not None:
        return False
    rest = str(node.end_mark.buffer)[node.end_mark.pointer :]
    return re.match(r" +##" if node.value else r" +#(?! +\w)", rest) is not None


def _syntax_fault(error: yaml.MarkedYAMLError, text: str) -> str:
    line = (error.problem_mark.line if error.problem_mark else 0) + 1
    typed = "".join(text.splitlines()[line - 1 : line])
    hint = ""
    if typed.startswith("```"):
        hint = "; remove the code fence"
    elif "\t" in typed:
        hint = "; use spaces, not tabs"
    elif "escape" in str(error.problem):
        hint = "; put text with backslashes in 'single quotes'"
    elif re.search(r":\s+[*{@%`]|:.*:\s", typed):
        hint = "; put the value in quotes"
    return f"line {line}: {error.problem}{hint}"


def _describe(fault: Any) -> str:
    """One error in a recipe file. Values are not echoed, because one may hold a secret."""
    path = ".".join(str(part) for part in fault["loc"] if re.fullmatch(r"[\w -]+", str(part)))
    if fault["type"] == "extra_forbidden":
        return _unknown_key(fault)
    if fault["type"] == "string_type" and isinstance(fault["input"], dict | list):
        return f"{path}: give one text, in quotes if it starts with {{ or [."
    if fault["type"] == "missing":
        return f"the key {path!r} is missing."
    return f"{path}{': ' * bool(path)}{_message(fault)}"


def _unknown_key(fault: Any, spelled: Callable[[str], str] = str) -> str:
    key, model = spelled(str(fault["loc"][-1])), MixMember if len(fault["loc"]) > 1 else Recipe
    known = [spelled(field.alias or name) for name, field in model.model_fields.items()]
    place = " in a member of the mix" if model is MixMember else ""
    return f"unknown key {key!r}{place}.{suggestion(key, known)}"


def _message(fault: Any) -> str:
    return f"{fault['msg'].removeprefix('Value error, ')}."
