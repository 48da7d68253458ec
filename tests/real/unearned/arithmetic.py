"""Evaluates one LaTeX expression at fixed points, with no code in common with the scorers."""

import random
import re
from functools import cache

import mpmath

mp = mpmath.mp.clone()
mp.dps = 80

# Each variable is about this large at one of the points. Other points mix the signs.
_SIZES = (0.4, 2, 7, 60, 3000, -0.4, -2, -7, -60, -3000)
_POINTS = range(len(_SIZES) + 4)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\S")
_NUMBER = re.compile(r"\d+(?:\.\d+)?|\.\d+")
_MIXED_NUMBER = re.compile(r"(?<![\d.^_])(\d+) *(\\frac *(?:\{\d+\}|\d) *(?:\{\d+\}|\d))")
_CLOSERS = {"(": ")", "{": "}", "|": "|"}
_CONSTANTS = {r"\pi": +mp.pi, "e": +mp.e, "i": mp.mpc(0, 1), r"\infty": mp.inf}
_FUNCTIONS = {r"\sin": mp.sin, r"\cos": mp.cos, r"\tan": mp.tan, r"\ln": mp.ln}
_GREEK = {r"\alpha", r"\beta", r"\theta", r"\lambda"}
_FACTOR_STARTS = {"(", "{", r"\frac", r"\sqrt", *_CONSTANTS, *_FUNCTIONS, *_GREEK}
_LARGEST_EXPONENT = 100_000


class UnreadableError(Exception):
    """The oracle has no opinion on this text."""


def evaluate(text):
    """The value at each point, or None where it has none. A constant has one value."""
    text = _MIXED_NUMBER.sub(r"(\1+\2)", text)
    values = []
    for point in _POINTS:
        parser = _Parser(text, point)
        try:
            value = parser.whole()
        except ArithmeticError:
            value = None
        # A real formula is undefined where it would be complex, as a root of a negative is.
        if value is not None and (mp.isnan(value) or (mp.im(value) and "i" not in parser.names)):
            value = None
        values.append(value)
        if parser.names <= _CONSTANTS.keys():
            break
    if all(value is None for value in values):
        raise UnreadableError(text)
    return tuple(values)


@cache
def _variable(name, point):
    rng = random.Random(f"{name} {point}")
    size = _SIZES[point] if point < len(_SIZES) else rng.choice(_SIZES)
    return mp.mpf(size * rng.uniform(0.7, 1.4))


class _Parser:
    def __init__(self, text, point):
        self.rest, self.point, self.names = text.strip(), point, set()

    def whole(self):
        value = self.sum()
        if self.rest:
            raise UnreadableError(self.rest)
        return value

    def peek(self):
        return _TOKEN.match(self.rest)[0] if self.rest else ""

    def take(self, text):
        if not self.rest.startswith(text):
            raise UnreadableError(self.rest)
        self.rest = self.rest[len(text) :].lstrip()
        return text

    def accept(self, *tokens):
        return self.take(self.peek()) if self.peek() in tokens else None

    def sum(self):
        value = self.product()
        while sign := self.accept("+", "-"):
            value += self.product() * (1 if sign == "+" else -1)
        return value

    def product(self):
        if sign := self.accept("+", "-"):
            return self.product() * (1 if sign == "+" else -1)
        value = self.power()
        while True:
            if self.accept("*", r"\cdot", r"\times"):
                value *= self.power()
            elif self.accept("/"):
                value /= self.power()
                if self.at_factor():  # Some read `1/2x` as x/2, and some as 1/(2x).
                    raise UnreadableError(self.rest)
            elif self.at_factor():
                value *= self.power()
            else:
                return value

    def at_factor(self):
        return self.peek() in _FACTOR_STARTS or self.peek().isalpha()

    def power(self):
        value = self.atom()
        if not self.accept("^"):
            return value
        exponent = self.argument()
        if abs(exponent) > _LARGEST_EXPONENT or not (value or exponent):
            raise OverflowError
        return value**exponent

    def argument(self):
        return mp.mpf(self.take(self.peek())) if self.peek().isdecimal() else self.atom()

    def atom(self):
        if number := _NUMBER.match(self.rest):
            return mp.mpf("0" + self.take(number[0]))
        token = self.take(self.peek())
        if token in _CLOSERS:
            value = self.sum()
            self.take(_CLOSERS[token])
            return abs(value) if token == "|" else value
        if token == r"\frac":
            return self.argument() / self.argument()
        if token == r"\sqrt":
            return self.root()
        if token in _FUNCTIONS:
            is_bracketed, value = self.peek() in _CLOSERS, self.atom()
            if self.peek() == "^" or (not is_bracketed and self.at_factor()):
                raise UnreadableError(self.rest)
            return _FUNCTIONS[token](value)
        if token in _CONSTANTS or token in _GREEK or token.isalpha():
            self.names.add(token)
            return _CONSTANTS.get(token) or _variable(token.lower(), self.point)
        raise UnreadableError(token)

    def root(self):
        if not self.accept("["):
            return mp.sqrt(self.argument())
        degree = self.sum()
        self.take("]")
        return self.argument() ** (1 / degree)
