"""The flows that the service builds with: from the form, and from a recipe's file."""

from pathlib import Path
from typing import Any

from prefect import State, flow

from rlprep.flows.build import FLOW_OPTIONS, name_run, run_build
from rlprep.flows.hooks import failed
from rlprep.flows.ray.address import configured_address
from rlprep.flows.service import form
from rlprep.pipelines.dataset.recipe_file import load_recipe
from rlprep.pipelines.releases.summary import Summary


# Prefect's validation would quote the values, and one may hold a secret.
@flow(name="build", validate_parameters=False, **FLOW_OPTIONS)
@form.BUILD.with_fields
def from_form(dataset: str, **options: Any) -> State[Summary]:
    """Build any dataset and publish it as a release. The fields are those of `rlprep build`."""
    try:
        name_run(dataset)
        return run_build(form.recipe_from(dataset, options), configured_address())
    except Exception as error:
        return failed(error)


@flow(name="recipe", **FLOW_OPTIONS)
def from_recipe(path: str) -> State[Summary]:
    """Build a recipe, as its file stands when the run begins.

    Args:
        path: The recipe's file, on the runner's machine.
    """
    try:
        name_run(Path(path).name)
        return run_build(load_recipe(Path(path)), configured_address())
    except Exception as error:
        return failed(error)
