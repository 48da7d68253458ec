"""Whether two formulas have the same value. Only a computation that shows it counts."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from fractions import Fraction

from flint import acb, arb, ctx, fmpq

from rlprep_verl.maths.evaluate import Evaluation, NotRealError, UndefinedError, Value
from rlprep_verl.maths.formula import UNEVALUATED, Formula, call, operators, replaced, variables
from rlprep_verl.maths.points import generator, sample_points

# Two values must agree to this many bits, and to twice the binary exponent of the largest or
# smallest number met on the way. So neither `1 + e^{-400}` nor `\cos 10^{-50}` passes for 1.
_SURE_BITS = 128
_MAX_BITS, _MAX_BITS_AT_A_POINT = 1 << 17, 1 << 11
_MIN_AGREEMENTS = 6
_TRIES_FOR_A_POINT = 20
# Given for a number, `\gcd(1001, 2431)` or `2^{100} \bmod 7` leaves the problem to the scorer.
_PROCEDURES = {"gcd", "lcm", "mod", "floor", "ceil", "max", "min"}


class TooLargeError(Exception):
    """Telling two numbers apart would take more digits than we allow."""


class _Verdict(Enum):
    SAME = auto()
    DIFFERENT = auto()
    TOO_LARGE = auto()
    NO_REFERENCE = auto()
    NO_ANSWER = auto()
    ONE_NOT_REAL = auto()


def same_value(reference: Formula, answer: Formula) -> bool:
    if reference == answer:
        return True
    if variables(answer) - variables(reference):
        return False
    if operators(answer) & UNEVALUATED and not operators(reference) & UNEVALUATED:
        return False
    if variables(reference):
        with suppress(UndefinedError):  # One of their constants has no value.
            return _same_function(reference, answer)
        return False
    if operators(answer) & _PROCEDURES and not operators(reference) & _PROCEDURES:
        return False
    verdict = _compare(reference, answer, {}, _MAX_BITS, is_real=False)
    if verdict is _Verdict.TOO_LARGE:
        raise TooLargeError
    return verdict is _Verdict.SAME


def is_multiple(reference: Formula, answer: Formula, *, positive: bool) -> bool:
    """Whether one is the other times a constant, as when `= 0` follows both."""
    draws = generator(reference, answer)
    if variables(reference) != variables(answer):
        return False
    for _ in range(_TRIES_FOR_A_POINT):
        point: dict[Formula, Formula] = {
            name: Fraction(draws.getrandbits(20) + 1, 1 << draws.randrange(14, 23))
            for name in sorted(variables(reference))
        }
        ours, theirs = replaced(reference, point), replaced(answer, point)
        if direction := sign(call("*", ours, theirs)):
            is_allowed = direction > 0 or not positive
            return is_allowed and same_value(call("*", reference, theirs), call("*", answer, ours))
    return False


def sign(formula: Formula) -> int | None:
    """1 or -1 for a number that is surely positive or negative, and otherwise None."""
    value = number(formula)
    if value is None or not acb(value).imag.contains(0):
        return None
    real = value if isinstance(value, fmpq) else value.real
    return 1 if real > 0 else -1 if real < 0 else None


def number(formula: Formula) -> Value | None:
    """The value of a formula without variables, if it has one."""
    if not (variables(formula) or operators(formula) & UNEVALUATED):
        with suppress(UndefinedError), ctx.workprec(4 * _SURE_BITS):
            return Evaluation({}).of(formula)
    return None


def _same_function(reference: Formula, answer: Formula) -> bool:
    is_real = "i" not in operators(reference)
    agreements = 0
    for point in sample_points(reference, answer):
        verdict = _compare(reference, answer, point.values, _MAX_BITS_AT_A_POINT, is_real=is_real)
        # `\sqrt{ab}` and `\sqrt a \sqrt b` part only where both variables are negative.
        has_two_negatives = sum(value < 0 for value in point.values.values()) > 1
        if (
            verdict is _Verdict.DIFFERENT
            or (verdict is _Verdict.NO_ANSWER and not point.is_special)
            or (verdict is _Verdict.ONE_NOT_REAL and not (has_two_negatives or point.is_special))
        ):
            return False
        agreements += verdict is _Verdict.SAME
    return agreements >= _MIN_AGREEMENTS


def _compare(
    reference: Formula, answer: Formula, point: Mapping[str, Value], max_bits: int, *, is_real: bool
) -> _Verdict:
    """Increases the precision until the two are shown to differ, or to agree closely enough."""
    bits = 3 * _SURE_BITS
    while True:
        evaluation = Evaluation(point, is_real=is_real)
        with ctx.workprec(bits):
            expected, given = (_outcome(evaluation, side) for side in (reference, answer))
            needed = _SURE_BITS + 2 * evaluation.span
            if NotRealError in (type(expected), type(given)):
                is_one = not all(isinstance(side, Exception) for side in (expected, given))
                return _Verdict.ONE_NOT_REAL if is_one else _Verdict.NO_REFERENCE
            if not (isinstance(expected, Exception) or isinstance(given, Exception)):
                gap = expected - given
                if isinstance(gap, fmpq):
                    return _Verdict.DIFFERENT if gap else _Verdict.SAME
                if not gap.contains(0):
                    return _Verdict.DIFFERENT
                if needed <= max_bits and gap.abs_upper() < arb(2) ** -needed:
                    return _Verdict.SAME
        if needed > max_bits:
            return _Verdict.TOO_LARGE
        if bits >= 4 * needed:
            return _Verdict.NO_REFERENCE if isinstance(expected, Exception) else _Verdict.NO_ANSWER
        bits = max(2 * bits, 2 * needed)


def _outcome(evaluation: Evaluation, formula: Formula) -> Value:
    try:
        return evaluation.of(formula)
    except (UndefinedError, NotRealError) as error:
        return error
