"""Calling a user's function, whether it has our signature or one of verl's."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from typing import Any

_VERL_ARGUMENTS = ("data_source", "solution_str", "ground_truth", "extra_info")
_OUR_ARGUMENTS = _VERL_ARGUMENTS[1:]
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)

Values = Mapping[str, Any]


def caller(function: Callable[..., Any]) -> Callable[[Values, Values], Any]:
    """A function of the row, which has verl's four names as keys, and of the run's keywords."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # A compiled function may not tell its signature.
        parameters = [Parameter("row", Parameter.VAR_POSITIONAL)]
    kinds = {parameter.kind for parameter in parameters}
    positional = [parameter for parameter in parameters if parameter.kind in _POSITIONAL]
    uses_verls_names = {"solution_str", "ground_truth"} <= {p.name for p in parameters}
    roles = _by_name(positional) if uses_verls_names else _by_place(positional)
    if Parameter.VAR_POSITIONAL in kinds and roles == _OUR_ARGUMENTS[: len(positional)]:
        roles = _OUR_ARGUMENTS
    filled = {*roles, *(parameter.name for parameter in positional[: len(roles)])}
    named = {parameter.name for parameter in parameters if parameter.kind in _NAMED}
    takes_any = Parameter.VAR_KEYWORD in kinds
    if not takes_any and not {"solution_str", "ground_truth"} <= {*roles, *named}:
        raise TypeError(
            "A scorer takes (response, ground_truth, extra_info), or as in verl "
            "(data_source, solution_str, ground_truth, extra_info=None, **kwargs)."
        )
    # A function with our signature may hand its **kwargs on, and so gets none that it didn't name.
    takes_any = takes_any and roles != _OUR_ARGUMENTS

    def call(row: Values, options: Values) -> Any:
        keywords = {
            name: value
            for name, value in {**options, **row}.items()
            if name not in filled and (takes_any or name in named)
        }
        return function(*(row[role] for role in roles), **keywords)

    return call


def _by_name(positional: Sequence[Parameter]) -> tuple[str, ...]:
    """What the leading parameters stand for, where they have verl's names in any order."""
    roles: list[str] = []
    for parameter in positional:
        if parameter.name in _VERL_ARGUMENTS:
            roles.append(parameter.name)
        elif not roles and parameter.default is Parameter.empty:
            roles.append("data_source")
        else:
            has_row = {"solution_str", "ground_truth"} <= {*roles}
            names_info = any(other.name == "extra_info" for other in positional)
            if has_row and not names_info and not _is_setting(parameter):
                roles.append("extra_info")
            break
    return tuple(roles)


def _by_place(positional: Sequence[Parameter]) -> tuple[str, ...]:
    """What the leading parameters stand for, where the author chose their names."""
    names = [parameter.name for parameter in positional]
    required = sum(parameter.default is Parameter.empty for parameter in positional)
    is_verls = (
        required >= len(_VERL_ARGUMENTS)
        or names[3:4] == ["extra_info"]
        or names[0:3:2] == ["data_source", "ground_truth"]
    )
    roles = (_VERL_ARGUMENTS if is_verls else _OUR_ARGUMENTS)[: len(positional)]
    if roles[-1:] == ("extra_info",) and _is_setting(positional[len(roles) - 1]):
        return roles[:-1]
    return roles


def _is_setting(parameter: Parameter) -> bool:
    """Whether it is like `method="strict"` in verl's scorers, and so no place for `extra_info`."""
    return isinstance(parameter.default, str | int | float) and "info" not in parameter.name
