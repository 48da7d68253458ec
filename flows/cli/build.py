"""`rlprep build`."""

from typing import Annotated

from cyclopts import Parameter

from flows.cli.options import Flag, JsonOption
from flows.cli.terminal import progress, say
from flows.launch import Engine, launch
from pipelines.errors import UsageError
from schemas.recipe import Options, Recipe


def build(
    dataset: str,
    /,
    *,
    options: Annotated[Options | None, Parameter(name="*")] = None,
    prefect: Flag = False,
    direct: Flag = False,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    dataset
        A built-in source, such as openai/gsm8k. `rlprep sources` lists them.
    prefect
        Run the Prefect flow: on the configured server, or else on an embedded one.
    direct
        Run the same stages without Prefect. The default when no server is configured.
    """
    if prefect and direct:
        raise UsageError("Give either --prefect or --direct. With make, DIRECT=1 chooses.")
    recipe = Recipe(dataset=dataset, **(options or Options()).model_dump())
    engine: Engine | None = "prefect" if prefect else "direct" if direct else None
    with progress() as report:
        summary = launch(recipe, engine, report, lambda line: say((line, "dim"), stderr=True))

    from flows.cli.show import print_summary  # Late, or it would delay an embedded server's start.

    print_summary(summary, json=json)
