"""Options that several commands share."""

from typing import Annotated

from cyclopts import Parameter, validators

ReleaseArgument = Annotated[str, Parameter(help="NAME, NAME@VERSION or NAME@REF.")]
StoreOption = Annotated[
    str | None,
    Parameter(help="A folder or fsspec URL. By default $RLPREP_STORE, or else ./rlprep-store."),
]
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Repeated = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
PortOption = Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))]
JsonOption = Annotated[Flag, Parameter(help="Print one JSON object on stdout.")]


def as_flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"
