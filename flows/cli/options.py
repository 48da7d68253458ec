"""Options that several commands share, and the words for a wrong one."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from pydantic import ValidationError

from rlprep.pipelines.dataset.recipe_file import is_recipe_file, load_recipe
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.recipe import Recipe

if TYPE_CHECKING:
    from rlprep.pipelines.store.release import Release

ReleaseArgument = Annotated[str, Parameter(help="NAME, NAME@VERSION or NAME@REF.")]
StoreOption = Annotated[
    str | None,
    Parameter(help="A folder or fsspec URL. By default $RLPREP_STORE, or else ./rlprep-store."),
]
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Repeated = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
JsonOption = Annotated[Flag, Parameter(help="Print one JSON object on stdout.")]


def recipe_for(dataset: str, options: Mapping[str, object]) -> Recipe:
    """What a command's DATASET argument and its options ask for."""
    try:
        if is_recipe_file(dataset):
            return load_recipe(Path(dataset).expanduser(), options)
        return Recipe.model_validate({"dataset": dataset, **options})
    except ValueError as error:
        raise UsageError(complaints(error)) from None


def whole_release(store: str | None, release: str) -> "Release":
    """The release that an argument names, once its files are known to be there."""
    # Late, or every build would wait for these before it starts an embedded server.
    from rlprep.pipelines.runner import with_retries
    from rlprep.pipelines.store.release import open_release

    opened = with_retries(lambda: open_release(store, release))
    with_retries(lambda: opened.history.check_present(opened.manifest))
    return opened


def complaints(error: ValueError) -> str:
    """What is wrong with each option. Values are not echoed: one may hold a secret."""
    if not isinstance(error, ValidationError):
        return str(error)
    lines = []
    for fault in error.errors():
        option = f"--{str(fault['loc'][0]).strip('_').replace('_', '-')}: " if fault["loc"] else ""
        lines.append(f"{option}{fault['msg'].removeprefix('Value error, ')}.")
    return "\n".join(lines)
