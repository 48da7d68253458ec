"""Numbers as people write them, read exactly."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

# Decimals, because Python refuses to read an int of over 4,300 digits.
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_ONE = Decimal(1)
_MAX_DIGITS = 1_000

# `1,000`, `1 000` or `1000`.
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+(?![0-9])|(?:[ ][0-9]{3})+(?![0-9/]))|[0-9]+)"
_DECIMAL = rf"(?:{_DIGITS}(?:\.[0-9]+)?|\.[0-9]+)"
# `1\frac{1}{2}`; or a decimal, alone or as in `3/2`, `1 1/2`, `2e5` and `2 \times 10^5`.
NUMERAL = re.compile(
    rf"""(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?)
    (?P<inner_sign>(?<=[$€£¥₹])(?<![-+].)-)?(?:
        (?:(?P<whole>[0-9]+)\ ?)?\\frac\{{(?P<top>-?{_DECIMAL})\}}\{{(?P<bottom>{_DECIMAL})\}}
      | (?P<digits>{_DECIMAL})(?:
            \ ?/\ ?(?P<divisor>{_DECIMAL})
          | \ (?P<parts>[0-9]+)/(?P<of>[0-9]+)
          | (?:[eE]|\ ?(?:\\times|\\cdot|[*x])\ ?10\^(?P<brace>\{{)?)
            (?P<exponent>[-+]?[0-9]{{1,6}})(?(brace)\}})
        )?
    )""",
    re.VERBOSE,
)
_ROUNDED = re.compile(r"-?[0-9]*\.[0-9]+")

SURE_DIGITS = 6
"""With this many significant digits, a decimal stands for the value that rounds to it."""


class Number(NamedTuple):
    numerator: Decimal
    denominator: Decimal = _ONE

    def equals(self, other: "Number") -> bool:
        if not (self.denominator and other.denominator):
            return False
        left = _EXACT.multiply(self.numerator, other.denominator)
        return left == _EXACT.multiply(other.numerator, self.denominator)

    def times(self, factor: Fraction | int) -> "Number":
        top, bottom = factor.as_integer_ratio()
        return Number(_EXACT.multiply(self[0], top), _EXACT.multiply(self[1], bottom))

    def exact(self) -> Fraction | None:
        """None if it has no value, or too many digits to be worth converting."""
        is_small = all(abs(part.adjusted()) + len(str(part)) < _MAX_DIGITS for part in self)
        return Fraction(self[0]) / Fraction(self[1]) if is_small and self.denominator else None


def value(numeral: re.Match[str]) -> Number:
    """The value of a match of `NUMERAL`."""

    def part(*names: str, default: str) -> Decimal:
        digits = next(filter(None, map(numeral.group, names)), default)
        return Decimal(digits.replace(",", "").replace(" ", ""))

    top = part("top", "parts", "digits", default="0")
    bottom = part("bottom", "of", "divisor", default="1")
    if numeral["whole"] or numeral["parts"]:
        if not 0 < top < bottom:  # It is no mixed number, and may be a product.
            return Number(top, Decimal(0))
        top = _EXACT.fma(part("whole", "digits", default="0"), bottom, top)
    if numeral["sign"] == "-" or numeral["inner_sign"]:
        top = top.copy_negate()
    return Number(_EXACT.scaleb(top, int(numeral["exponent"] or 0)), bottom)


def same_digits(one: str, other: str) -> bool | None:
    """Whether two texts of digits alone are one number, as most answers are. Otherwise None."""
    if one.isdigit() and other.isdigit() and one.isascii() and other.isascii():
        return one.lstrip("0") == other.lstrip("0")
    return None


def read_number(text: str) -> Number | None:
    """The value of a text that is one number and nothing else."""
    if text.isascii() and text.isdigit():
        return Number(Decimal(text))
    numeral = NUMERAL.fullmatch(text)
    return value(numeral) if numeral else None


def rounding_range(text: str, least_digits: int) -> tuple[Fraction, Fraction] | None:
    """The values that a decimal may have been rounded from, if it has enough significant digits.

    Closing zeros don't count, and a number of halves, quarters or sixteenths is taken to be exact.
    """
    if not (_ROUNDED.fullmatch(text) and len(text) < _MAX_DIGITS):
        return None
    decimal = Decimal(text)
    _, digits, exponent = decimal.as_tuple()
    if not any(digits[least_digits - 1 :]) or not (16 * Fraction(decimal)) % 1:
        return None
    half_a_step = Fraction(10) ** int(exponent) / 2
    return Fraction(decimal) - half_a_step, Fraction(decimal) + half_a_step


def has_endless_decimals(number: Fraction) -> bool:
    return pow(10, number.denominator.bit_length(), number.denominator) != 0
