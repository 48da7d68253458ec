"""A formula as a tree, just as it was written."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias


class Call(NamedTuple):
    """An operator or a function with its arguments. A constant, such as `pi`, has none."""

    name: str
    arguments: tuple["Formula", ...] = ()


Formula: TypeAlias = Fraction | str | Call
"""A number, the name of a variable, or a call."""

INDEX = "#"
"""Begins the name of the variable that a sum, an integral or a limit runs over."""

UNEVALUATED = frozenset({"sum", "prod", "int", "lim"})


def call(name: str, *arguments: Formula) -> Call:
    """Terms and factors are sorted, so that `x + 1` and `1 + x` are one tree."""
    return Call(name, tuple(sorted(arguments, key=repr)) if name in ("+", "*") else arguments)


def negated(formula: Formula) -> Formula:
    return -formula if isinstance(formula, Fraction) else call("*", Fraction(-1), formula)


def parts(formula: Formula) -> Iterator[Formula]:
    """The formula itself, and every formula inside it."""
    yield formula
    if isinstance(formula, Call):
        for argument in formula.arguments:
            yield from parts(argument)


def variables(formula: Formula) -> set[str]:
    return {part for part in parts(formula) if isinstance(part, str) and part[0] != INDEX}


def operators(formula: Formula) -> set[str]:
    return {part.name for part in parts(formula) if isinstance(part, Call)}


def replaced(formula: Formula, values: Mapping[Formula, Formula]) -> Formula:
    if formula in values or not isinstance(formula, Call):
        return values.get(formula, formula)
    return call(formula.name, *(replaced(argument, values) for argument in formula.arguments))
