import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rlprep.api.progress import shown_progress
from rlprep.flows.cli.options import Flag, JsonOption, as_flag
from rlprep.flows.launch import Engine, launch
from rlprep.flows.ray.address import configured_address
from rlprep.flows.terminal import say
from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.recipe import BuildOptions


def build(
    dataset: str,
    /,
    *,
    options: Annotated[BuildOptions | None, Parameter(name="*")] = None,
    prefect: Flag = False,
    direct: Flag = False,
    ray: str | None = None,
    local_dataset_path: Annotated[str | None, Parameter(name="--local_dataset_path")] = None,
    local_save_dir: Annotated[Path | None, Parameter(name="--local_save_dir")] = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    dataset
        A built-in source, such as openai/gsm8k, a RECIPE.yaml or a SOURCE.py.
    prefect
        Run the Prefect flow: on the configured server, or else on an embedded one.
    direct
        Run the same stages without Prefect. The default when no server is configured.
    ray
        Scan and write on the Ray cluster with this HOST:PORT. By default $RLPREP_RAY.
    local_dataset_path
        The same as --from, as verl's own scripts call it.
    local_save_dir
        Also write train.parquet and test.parquet into this folder, as those scripts do.
    """
    if prefect and direct:
        raise UsageError("Give either --prefect or --direct. With make, DIRECT=1 chooses.")
    if ray is not None and direct:
        raise UsageError("Give either --ray or --direct: Ray runs the tasks of the Prefect flow.")
    if ray is None and not direct:
        ray = configured_address()
    given = options.model_dump(exclude_unset=True) if options else {}
    if local_dataset_path is not None:
        if "from" in given:
            raise UsageError("--local_dataset_path is another name for --from. Give one.")
        given["from"] = local_dataset_path
    recipe = recipe_for(dataset, given, as_flag)
    engine: Engine | None = "prefect" if prefect else "direct" if direct else None
    # A source file may print, and stdout is for the result.
    with shown_progress() as report, redirect_stdout(sys.stderr):
        summary = launch(recipe, engine, report, ray)

    # These imports come late, or they would delay the start of an embedded server.
    from rlprep.flows.cli.show import print_summary

    if local_save_dir:
        from rlprep.flows.cli.pull import copy_to
        from rlprep.pipelines.store.release import open_complete

        release = open_complete(recipe.store, f"{summary.name}@{summary.version}")
        copy = copy_to(release, local_save_dir.expanduser().absolute(), single=True)
        for path in sorted({paths[0] for paths in copy.files.values()}):
            say(f"Saved {path}", stderr=True)
    print_summary(summary, json=json)
