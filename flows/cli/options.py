"""Options that several commands share, and the words for a wrong one."""

from typing import Annotated

from cyclopts import Parameter
from pydantic import ValidationError

ReleaseArgument = Annotated[str, Parameter(help="NAME, NAME@VERSION or NAME@REF.")]
StoreOption = Annotated[
    str | None,
    Parameter(help="A folder or fsspec URL. By default $RLPREP_STORE, or else ./rlprep-store."),
]
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
JsonOption = Annotated[Flag, Parameter(help="Print one JSON object on stdout.")]


def complaints(error: ValueError) -> str:
    """What is wrong with each option. Values are not echoed: one may hold a secret."""
    if not isinstance(error, ValidationError):
        return str(error)
    lines = []
    for fault in error.errors():
        option = f"--{str(fault['loc'][0]).strip('_').replace('_', '-')}: " if fault["loc"] else ""
        lines.append(f"{option}{fault['msg'].removeprefix('Value error, ')}.")
    return "\n".join(lines)
