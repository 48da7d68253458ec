"""The value of a formula: an exact fraction, or else a ball that Arb proves to hold it."""

import math
import operator
import random
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

from flint import acb, fmpq

from rlprep_verl.maths.formula import UNEVALUATED, Call, Formula, parts, variables

Value: TypeAlias = Any
"""An `fmpq` or an `acb`."""

_MAX_EXACT_BITS = 1 << 18
_MAX_TERMS = 2_000


class UndefinedError(ArithmeticError):
    """The formula has no value here, or none that this precision can find."""


class NotRealError(ArithmeticError):
    """A formula of real variables has left its domain."""


class Evaluation:
    """Evaluates formulas at one point, with the precision that `flint.ctx` has."""

    def __init__(self, point: Mapping[str, Value], *, is_real: bool = False) -> None:
        self.point, self.is_real = dict(point), is_real
        self.span = 0
        """The largest binary exponent, up or down, of all the values that were met on the way."""

    def of(self, formula: Formula) -> Value:
        if isinstance(formula, str):
            value = self.point[formula]
        elif not isinstance(formula, Call):
            value = fmpq(formula.numerator, formula.denominator)
        elif formula.name in UNEVALUATED:
            value = self._unevaluated(formula)
        else:
            value = _applied(formula.name, [self.of(argument) for argument in formula.arguments])
        if isinstance(value, acb):
            if not value.is_finite():
                raise UndefinedError
            if self.is_real and not value.imag.contains(0):
                raise NotRealError
        self.span = max(self.span, abs(exponent(value)))
        return value

    def _unevaluated(self, formula: Call) -> Value:
        """A finite sum or product is worked out. Any other equals only itself."""
        index, body, *bounds = formula.arguments
        if formula.name in ("int", "lim") or Call("infty") in parts(bounds[-1]):
            return _unknown(repr(formula), [self.of(name) for name in sorted(variables(formula))])
        first, last = (_whole(self.of(bound)) for bound in bounds)
        if not 0 <= last - first < _MAX_TERMS:
            raise UndefinedError
        terms = []
        for number in range(first, last + 1):
            self.point[str(index)] = fmpq(number)
            terms.append(self.of(body))
        return _applied("+" if formula.name == "sum" else "*", terms)


def exponent(value: Value) -> int:
    """About the binary logarithm of its size, or 0 if it may be zero."""
    if isinstance(value, fmpq):
        return int(value.p.bit_length() - value.q.bit_length()) if value else 0
    if value.contains(0):
        return 0
    mantissa, power = value.abs_upper().man_exp()
    return int(mantissa.bit_length() + power)


def _applied(name: str, values: list[Value]) -> Value:
    if name.endswith("()"):
        return _unknown(name, values)
    try:
        return _FUNCTIONS[name](*values)
    except (KeyError, TypeError, ZeroDivisionError) as error:  # As for `\infty`, or `\sin(1, 2)`.
        raise UndefinedError from error


def _unknown(name: str, values: list[Value]) -> Value:
    """Stands for a function of which nothing is known, so it obeys no identity."""
    draw = random.Random(name).random
    mixed = sum((acb(draw()) * value for value in values), acb(draw() - 0.5))
    return mixed + mixed.sin()


def _is_whole(value: Value) -> bool:
    return isinstance(value, fmpq) and value.q == 1


def _whole(value: Value) -> int:
    if not _is_whole(value):
        raise UndefinedError
    return int(value.p)


def _real(value: Value) -> Any:
    if not acb(value).imag.contains(0):
        raise UndefinedError
    return acb(value).real


def _power(base: Value, power: Value) -> Value:
    if base == 0 and not _real(power) > 0:
        raise UndefinedError
    if isinstance(power, fmpq):
        is_exact = isinstance(base, fmpq) and power.q == 1
        if is_exact and base.height_bits() * abs(power.p) <= _MAX_EXACT_BITS:
            return base ** int(power.p)
        # An odd root of a negative number is the real one.
        if power.q % 2 and acb(base).imag == 0 and acb(base).real < 0:
            return (-1 if power.p % 2 else 1) * acb(-base) ** acb(power)
    return acb(base) ** acb(power)


def _floor(value: Value) -> Value:
    whole = value.floor() if isinstance(value, fmpq) else None
    if whole is None and exponent(value) < _MAX_EXACT_BITS:
        whole = _real(value).floor().unique_fmpz()
    if whole is None:
        raise UndefinedError
    return fmpq(whole)


def _factorial(value: Value) -> Value:
    if _is_whole(value) and 0 <= value <= 10 * _MAX_TERMS:
        return fmpq(math.factorial(int(value.p)))
    return acb(value + 1).gamma()


def _binomial(top: Value, bottom: Value) -> Value:
    if _is_whole(top) and _is_whole(bottom) and top >= 0 and not 0 <= bottom <= top:
        return fmpq(0)
    return _factorial(top) / (_factorial(bottom) * _factorial(top - bottom))


def _absolute(value: Value) -> Value:
    return abs(value) if isinstance(value, fmpq) else acb(abs(value))


def _greatest(*values: Value) -> Value:
    if all(isinstance(value, fmpq) for value in values):
        return max(values)
    return acb(reduce(lambda left, right: left.max(right), map(_real, values)))


def _of_a_ball(method: str) -> Callable[[Value], Value]:
    return lambda value: getattr(acb(value), method)()


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "pi": acb.pi,
    "e": lambda: acb(1).exp(),
    "i": lambda: acb(0, 1),
    "+": lambda *terms: reduce(operator.add, terms),
    "*": lambda *factors: reduce(operator.mul, factors),
    "/": operator.truediv,
    "^": _power,
    "log": lambda value, base: acb(value).log() / acb(base).log(),
    "abs": _absolute,
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    "mod": lambda value, modulus: value - modulus * _floor(value / modulus),
    "max": _greatest,
    "min": lambda *values: -_greatest(*(-value for value in values)),
    "gcd": lambda *values: fmpq(math.gcd(*map(_whole, values))),
    "lcm": lambda *values: fmpq(math.lcm(*map(_whole, values))),
    "factorial": _factorial,
    "binom": _binomial,
    "acot": lambda value: (1 / acb(value)).atan(),
    "asec": lambda value: (1 / acb(value)).acos(),
    "acsc": lambda value: (1 / acb(value)).asin(),
    **{
        name: _of_a_ball(name)
        for name in ("sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan", "exp")
    },
    **{name: _of_a_ball(name) for name in ("sinh", "cosh", "asinh", "acosh", "atanh")},
}
