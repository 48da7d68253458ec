"""Whether two formulas have the same value: math-verify, held to exactness."""

import logging
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

import sympy
from latex2sympy2_extended import latex2sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig
from math_verify import verify

from rlprep_verl.maths.brackets import split

# It warns that its own timeout is off. That one needs the main thread and can't stop big powers.
logging.getLogger("math_verify").setLevel(logging.ERROR)

_CASE_COUNTS = ConversionConfig(lowercase_symbols=False)
_DEGREES, _PERCENT = r"^\circ", "%"
_DECIMAL = re.compile(r"[0-9]*\.[0-9]+(?![0-9]|\\overline)")
_REPEATING = re.compile(r"([0-9]*)\.([0-9]*)\\overline ?\{?([0-9]+)\}?")
_MIXED = re.compile(r"([0-9]) ([0-9]+)/([0-9]+)")
_TWO_NUMBERS = re.compile(r"(?<![_^])[0-9] [0-9]")
_ROUNDED = re.compile(r"-?[0-9]*\.[0-9]+")
# `\{x \mid x > 1\}`.
_SET_BUILDER = re.compile(r"\\\{ ?[a-z] ?(?:\\in ?\\mathbb\{R\} ?)?(?:\||\\mid|:)(.*)\\\}")
_OR = re.compile(r"\\text\{ ?or ?\}|\bor\b|\\cup|\\lor")

# The significant digits that a decimal needs to stand for an exact value that rounds to it.
_REFERENCE_DIGITS, _ANSWER_DIGITS = 3, 6

# Where formulas are tried: whole and broken, small and large, on both sides of zero.
_POINTS = [
    *map(sympy.Rational, ("5", "3/7", "-13/11", "12", "8/9", "-3")),
    *map(sympy.Rational, ("23/5", "2/13", "7", "-2/5", "31", "5/8")),
]
_AGREEMENTS = 4


def same_value(reference: str, answer: str) -> bool:
    try:
        return any(_same(*pair) for pair in _readings(reference, answer))
    except Exception:  # The parser and SymPy raise all kinds on text that they can't make out.
        return False


def _readings(reference: str, answer: str) -> list[tuple[str, str, sympy.Expr]]:
    """A degree or percent sign on one side may be left off the other, or be converted.

    Each reading is the two texts, and what the reference must be multiplied by.
    """
    for sign, worth in (_DEGREES, sympy.pi / 180), (_PERCENT, sympy.Rational(1, 100)):
        signed = reference.endswith(sign), answer.endswith(sign)
        bare = reference.removesuffix(sign), answer.removesuffix(sign)
        if any(signed) and not re.search(r"\\(?:sin|cos|tan|cot|sec|csc)", reference + answer):
            return [(*bare, scale) for scale in {sympy.S.One, worth ** (signed[0] - signed[1])}]
    return [(reference, answer, sympy.S.One)]


def _same(reference: str, answer: str, scale: sympy.Expr) -> bool:
    expected, given = _parse(reference), _parse(answer)
    if _is_scalar(expected) and _is_scalar(given):
        expected, given = expected.doit(), given.doit()
        if _is_equal(expected * scale, given):
            return True
        if not _ROUNDED.fullmatch(answer):
            return _rounds_to(given / scale, reference, _REFERENCE_DIGITS)
        return not _ROUNDED.fullmatch(reference) and _rounds_to(
            expected * scale, answer, _ANSWER_DIGITS
        )
    if _is_scalar(expected) or _is_scalar(given):
        return False
    if isinstance(expected, sympy.MatrixBase) and isinstance(given, sympy.MatrixBase):
        return expected.shape == given.shape and all(map(_is_equal, expected.doit(), given.doit()))
    if isinstance(expected, sympy.Set) != isinstance(given, sympy.Set):
        expected, given = _as_set(expected), _as_set(given)
    return _verified(expected, given)


@lru_cache(maxsize=1024)
def _parse(text: str) -> Any:
    """The whole text, or an error. math-verify's own `parse` would settle for a part of it."""
    parts = split(text, "-", r"\setminus", r"\backslash")
    if len(parts) == 2 and parts[1].startswith(r"\{"):
        return _as_set(_parse(parts[0])) - _as_set(_parse(parts[1]))
    if builder := _SET_BUILDER.fullmatch(text):
        return _as_set(_parse(builder[1]))
    if len(parts := _OR.split(text)) > 1:
        return sympy.Union(*(_as_set(_parse(part.strip())) for part in parts))
    text = _MIXED.sub(r"\1\\frac{\2}{\3}", text)
    if _TWO_NUMBERS.search(text):
        raise ValueError("the parser would add them up")
    text = _REPEATING.sub(_as_fraction, text.replace(_PERCENT, r"\%"))
    # Decimals become exact, or 0.1 + 0.2 would differ from 0.3.
    text = _DECIMAL.sub(
        lambda d: r"(\frac{{{}}}{{{}}})".format(*Decimal(d[0]).as_integer_ratio()), text
    )
    value = latex2sympy(
        text,
        is_real=True,
        convert_degrees=True,
        normalization_config=None,
        conversion_config=_CASE_COUNTS,
    )
    # As the index of a sum, `i` is not free.
    return value.xreplace({symbol: sympy.I for symbol in value.free_symbols if symbol.name == "i"})


def _as_fraction(repeating: re.Match[str]) -> str:
    whole, fixed, cycle = repeating.groups()
    top = int(whole + fixed + cycle) - int(whole + fixed or 0)
    return rf"(\frac{{{top}}}{{{'9' * len(cycle)}{'0' * len(fixed)}}})"


def _is_scalar(value: Any) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Matrix


def _is_equal(expected: sympy.Expr, given: sympy.Expr) -> bool:
    """Points decide where they can. math-verify takes any two tiny numbers for equal."""
    difference = expected - given
    if expected == given or difference == 0:
        return True
    symbols = sorted(difference.free_symbols, key=str)
    agreements = 0
    for turn in range(len(_POINTS) if symbols else 1):
        point = {
            s: _POINTS[(turn + 3 * place) % len(_POINTS)] + place // 4
            for place, s in enumerate(symbols)
        }
        if symbols and not (expected.subs(point).is_real and given.subs(point).is_real):
            continue
        try:
            gap = difference.subs(point).evalf(15, strict=True)
        except sympy.PrecisionExhausted:
            # The sides may cancel, or one of them may have no value that SymPy can find.
            if not _digits_agree(expected.subs(point), given.subs(point)):
                return False
            gap = sympy.S.Zero
        if gap.is_zero is False:
            return False
        agreements += gap.is_zero is True
    return agreements >= (_AGREEMENTS if symbols else 1) or _verified(expected, given)


def _digits_agree(expected: sympy.Expr, given: sympy.Expr) -> bool:
    """Each side must yield a hundred digits by itself, and they must be the same."""
    try:
        ours, theirs = (side.evalf(110, strict=True) for side in (expected, given))
    except sympy.PrecisionExhausted:
        return False
    return bool(abs(ours - theirs) * 10**100 <= abs(ours))


def _rounds_to(value: sympy.Expr, decimal: str, least_digits: int) -> bool:
    if not (_ROUNDED.fullmatch(decimal) and value.is_number and value.is_real):
        return False
    _, digits, exponent = Decimal(decimal).as_tuple()
    half_a_step = sympy.Rational(10) ** exponent / 2
    return len(digits) >= least_digits and bool(abs(value - sympy.Rational(decimal)) < half_a_step)


def _as_set(value: Any) -> Any:
    if isinstance(value, sympy.Set):
        return value
    if len(value.free_symbols) != 1:
        raise ValueError("not a condition on one variable")
    return value.doit().as_set()


def _verified(expected: Any, given: Any) -> bool:
    # math-verify ignores the case of symbols, but R is not r.
    names = [{symbol.name for symbol in side.free_symbols} for side in (expected, given)]
    if {name.swapcase() for name in names[0] - names[1]} & names[1]:
        return False
    return bool(verify(expected, given, timeout_seconds=None))


def _check_the_libraries() -> None:
    """Raise if they are broken, which `same_value` would report as a wrong answer every time.

    This also makes the parser build its tables, which every forked worker then shares.
    """
    for reference, answer in (
        (r"\frac{\sqrt{2}+x^2}{2\pi}", r"\frac{1}{2\pi}(x \cdot x+2^{1/2})"),
        (r"1 < x \le 2", "(1, 2]"),
        (r"(x+1)^2", r"x^2+2x+1"),
        (r"\frac{2+\sqrt{12}}{2}", r"1+\sqrt{3}"),
        (r"\frac{\pi}{4}", "0.785398"),
        (r"\sin^2 x", r"1-\cos^2 x"),
        (r"\log_2 8", "3"),
        ("y=2x+1", "2x-y+1=0"),
    ):
        if not _same(reference, answer, sympy.S.One):
            raise RuntimeError(f"math-verify finds {reference} to differ from {answer}.")


_check_the_libraries()
