"""Where two formulas are tried."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from rlprep_verl.maths.evaluate import Evaluation, UndefinedError, Value
from rlprep_verl.maths.formula import Call, Formula, operators, parts, variables

_MAX_CONSTANT_BITS = 1 << 14
_SIZES = [fmpq(1, 1000), fmpq(1, 8), fmpq(1, 2), fmpq(1), fmpq(2), fmpq(5), fmpq(17), fmpq(300)]
_INTEGER_NAMES = set("jklmn")
_STEP_FUNCTIONS = {"floor", "ceil", "mod", "gcd", "lcm", "sum", "prod"}


class Point(NamedTuple):
    values: dict[str, Value]
    is_special: bool
    """It has whole numbers or the formulas' own constants, where a pole may well lie."""


def generator(*formulas: Formula) -> random.Random:
    """Seeded by the formulas: a score can be repeated, but the points can't be learned."""
    return random.Random(repr(formulas))


def sample_points(reference: Formula, answer: Formula) -> Iterator[Point]:
    """Both signs of many sizes: around each constant and its inverse, and beyond them all."""
    draws = generator(reference, answer)

    def share() -> Value:
        return fmpq(draws.getrandbits(30) | 1, 1 << 30)

    constants = sorted(_constants(reference) | _constants(answer))
    far = math.prod((max(size, 1 / size) + 1 for size in constants), start=fmpq(1000))
    ordinary = [size * (1 + share()) for size in (*_SIZES, far, 1 / far)]
    for size in constants:
        ordinary += [size + share(), size - share(), size * 2 * share(), (1 + share()) / size]
    special = [*constants, *map(fmpq, range(10)), *(fmpq(size.ceil()) for size in ordinary)]
    names = sorted(variables(reference))
    kinds = [True] if _has_integer_variables(reference) else [False, True]
    for is_special in kinds:
        sizes = sorted(set(special if is_special else ordinary))
        if len(kinds) == 1:
            sizes = [size for size in sizes if size.q == 1]
        # Several variables are first all positive, or few points would lie in a narrow domain.
        for pool in (sizes, [*sizes, *(-size for size in sizes)])[len(names) == 1 :]:
            columns = [draws.sample(pool, len(pool)) for _ in names]
            for values in zip(*columns, strict=True):
                yield Point(dict(zip(names, values, strict=True)), is_special)


def _constants(formula: Formula) -> set[Value]:
    """The size of each part that has no variable."""
    sizes = set()
    for part in parts(formula):
        if part == Call("infty") or any(isinstance(inner, str) for inner in parts(part)):
            continue
        evaluation = Evaluation({})
        value = evaluation.of(part)
        if evaluation.span > _MAX_CONSTANT_BITS:
            raise UndefinedError
        sizes.add(abs(value) if isinstance(value, fmpq) else value.abs_lower().fmpq())
    return sizes - {fmpq(0)}


def _has_integer_variables(reference: Formula) -> bool:
    r"""In `\lfloor n/2 \rfloor` or `(-1)^k`, the letters stand for whole numbers."""
    alternates = any(
        isinstance(part, Call) and part.name == "^" and part.arguments[0] == -1
        for part in parts(reference)
    )
    has_steps = bool(operators(reference) & _STEP_FUNCTIONS)
    return variables(reference) <= _INTEGER_NAMES and (alternates or has_steps)
