"""`rlprep.build`."""

import inspect
import os
import warnings
from collections.abc import Mapping
from typing import cast

from rlprep.api.progress import chosen_progress
from rlprep.api.release import Location, Release
from rlprep.pipelines import build as stages
from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.runner import Cluster, Progress, Runner, ThreadRunner
from rlprep.schemas.manifest import FlowRun
from rlprep.schemas.recipe import Recipe


def build(
    dataset: Location | Mapping[str, object] | None = None,
    *,
    progress: bool | Progress | None = None,
    **options: object,
) -> Release:
    """Build a dataset and publish it, unless the store already holds the result.

    `dataset` is a built-in source, a release, the path of a recipe or source file, or a recipe as
    a dict. `options` are recipe keys, which replace those of the recipe. `from` is spelled `from_`.

    `progress` is shown in a terminal or a notebook unless it is False. A function is called with
    each stage's name, its finished items and its total.
    """
    if isinstance(dataset, Mapping):
        options = _keys(dataset) | _keys(options)
        dataset = cast("str | None", options.pop("dataset", None))
    recipe = recipe_for(None if dataset is None else os.fspath(dataset), _keys(options))
    with chosen_progress(progress) as report:
        release = publish(recipe, ThreadRunner(report))
    for warning in release.warnings:
        warnings.warn(warning, stacklevel=2)
    return release


def publish(
    recipe: Recipe, runner: Runner, cluster: Cluster | None = None, flow_run: FlowRun | None = None
) -> Release:
    """`build`, for callers that bring their own recipe and runner, as a Prefect flow does."""
    return Release(stages.build(recipe, runner, cluster, flow_run))


def _keys(options: Mapping[str, object]) -> dict[str, object]:
    """A key with the value None counts as left out, as in a recipe file."""
    return {
        "from" if key == "from_" else key: _with_paths_as_text(value)
        for key, value in options.items()
        if value is not None
    }


def _with_paths_as_text(value: object) -> object:
    if isinstance(value, os.PathLike):
        # An absolute path can't be mistaken for a Hub id, as `data/quiz` can.
        return os.path.abspath(value)  # noqa: PTH100
    if isinstance(value, Mapping):
        return {key: _with_paths_as_text(item) for key, item in value.items()}
    return list(map(_with_paths_as_text, value)) if isinstance(value, list | tuple) else value


def _with_recipe_keys(signature: inspect.Signature) -> inspect.Signature:
    """Lets `help` and a notebook's completion list the options, which only `Recipe` declares."""
    *own, _ = signature.parameters.values()
    keys = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
        for name, field in Recipe.model_fields.items()
        if name != "dataset"
    ]
    return signature.replace(parameters=[*own, *keys])


build.__signature__ = _with_recipe_keys(inspect.signature(build))  # type: ignore[attr-defined]
