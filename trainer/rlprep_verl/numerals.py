"""Numbers as people write them, read exactly."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import NamedTuple

# Decimals, because Python refuses to read an int of over 4,300 digits.
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_ONE = Decimal(1)

# `1,000`, `1 000` or `1000`.
_DIGITS = r"(?:[0-9]{1,3}(?:(?:,[0-9]{3})+(?![0-9])|(?:[ ][0-9]{3})+(?![0-9/]))|[0-9]+)"
_DECIMAL = rf"(?:{_DIGITS}(?:\.[0-9]+)?|\.[0-9]+)"
# `1\frac{1}{2}`; or a decimal, alone or as in `3/2`, `1 1/2`, `2e5` and `2 \times 10^5`.
NUMERAL = re.compile(
    rf"""(?P<sign>[-+]?)[$€£¥₹]?(?:
        (?:(?P<whole>[0-9]+)\ ?)?\\frac\{{(?P<top>-?{_DECIMAL})\}}\{{(?P<bottom>{_DECIMAL})\}}
      | (?P<digits>{_DECIMAL})(?:
            \ ?/\ ?(?P<divisor>{_DECIMAL})
          | \ (?P<parts>[0-9]+)/(?P<of>[0-9]+)
          | (?:[eE]|\ ?\\(?:times|cdot)\ ?10\^\{{?)(?P<exponent>[-+]?[0-9]{{1,6}})\}}?
        )?
    )""",
    re.VERBOSE,
)


class Number(NamedTuple):
    numerator: Decimal
    denominator: Decimal = _ONE

    def equals(self, other: "Number") -> bool:
        if not (self.denominator and other.denominator):
            return False
        left = _EXACT.multiply(self.numerator, other.denominator)
        return left == _EXACT.multiply(other.numerator, self.denominator)

    def scaled(self, exponent: int) -> "Number":
        return self._replace(numerator=_EXACT.scaleb(self.numerator, exponent))


def value(numeral: re.Match[str]) -> Number:
    """The value of a match of `NUMERAL`."""

    def part(*names: str, default: str) -> Decimal:
        digits = next(filter(None, map(numeral.group, names)), default)
        return Decimal(digits.replace(",", "").replace(" ", ""))

    top = part("top", "parts", "digits", default="0")
    bottom = part("bottom", "of", "divisor", default="1")
    if numeral["whole"] or numeral["parts"]:
        top = _EXACT.fma(part("whole", "digits", default="0"), bottom, top)
    number = Number(top.copy_negate() if numeral["sign"] == "-" else top, bottom)
    return number.scaled(int(numeral["exponent"])) if numeral["exponent"] else number


def read_number(text: str) -> Number | None:
    """The value of a text that is one number and nothing else."""
    if text.isascii() and text.isdigit():
        return Number(Decimal(text))
    numeral = NUMERAL.fullmatch(text)
    return value(numeral) if numeral else None
