"""Reading one formula, in LaTeX or plain text, from its first character to its last.

The parsers of math-verify and SymPy compute and drop things as they read: the first takes `2(3)`
for 5. This one refuses whatever it can't read, or could read in two ways.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from rlprep_verl.maths.formula import INDEX, Call, Formula, call, negated, parts, replaced

FUNCTION = (
    r"(?:arc|a(?=sin|cos|tan))?(?:sin|cos|tan|cot|sec|csc)h?"
    r"|log|ln|lg|exp|abs|floor|ceil|max|min|gcd|lcm|sqrt|cbrt"
)
_GREEK = (
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|rho|sigma|tau"
    "|upsilon|phi|chi|psi|omega"
)
_ACCENT = r"\\(?:bar|overline|hat|vec|dot|ddot|tilde|text) ?\{[^{}]+\}"
_NAME = rf"\\(?:var)?(?i:{_GREEK})|\\ell|\\hbar|{_ACCENT}|[A-Za-z]"
_SUBSCRIPT = r"_ ?(?:\{(?:[^{}]|\{[^{}]*\})+\}|\\[A-Za-z]+|\w)"
_VARIABLE = rf"(?:\\(?:Delta|angle) ?(?=[A-Za-z]))?(?:{_NAME})(?: ?{_SUBSCRIPT})?'*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4}(?![0-9.]))?"
_REPEATING = r"([0-9]*)\.([0-9]*)\\(?:overline|bar) ?(?:\{([0-9]+)\}|([0-9]))"
_MIXED = r"([0-9]+)(?: ?\\frac\{([0-9]+)\}\{([0-9]+)\}| ([0-9]+)/([0-9]+))"
_TIMES, _OVER = r"\*|\\cdot(?!s)|\\times", r"/|\\div|:"
_END_OF_PRODUCT = rf"$|[-+)\]}},]|{_TIMES}|{_OVER}|\\r(?:floor|ceil)|\\b?mod|\\choose"
_DIFFERENTIAL = rf"(?:d|\\text\{{d\}}) ?({_NAME})"
_GROUPS = {
    "(": (r"\)", None),
    "[": (r"\]", None),
    "{": (r"\}", None),
    "|": (r"\|", "abs"),
    r"\lfloor": (r"\\rfloor", "floor"),
    r"\lceil": (r"\\rceil", "ceil"),
}
_CONSTANTS: dict[str, Formula] = {"e": Call("e"), "i": Call("i")}
_compiled = lru_cache(maxsize=None)(lambda pattern: re.compile(f" ?(?:{pattern})"))


class UnreadableError(ValueError):
    """The text is no formula, or has two readings."""


@lru_cache(maxsize=4096)
def parse(text: str) -> Formula:
    """The text is tidied LaTeX."""
    parser = _Parser(text.strip())
    formula = parser.sum()
    parser.expect("$")
    return formula


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self.closer = "$"  # What ends the innermost group. A bar or a `dx` could be a factor too.

    def peek(self, pattern: str) -> re.Match[str] | None:
        return _compiled(pattern).match(self.text, self.place)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self.place = match.end()
        return match

    def expect(self, pattern: str) -> re.Match[str]:
        if match := self.take(pattern):
            return match
        raise UnreadableError(self.text[self.place :])

    def sum(self) -> Formula:
        terms = [self.term()]
        while self.peek("[-+]"):
            terms.append(self.term())
        total = call("+", *terms) if len(terms) > 1 else terms[0]
        return call("binom", total, self.sum()) if self.take(r"\\choose") else total

    def term(self) -> Formula:
        term = self.product()
        while operator := self.take(rf"({_TIMES})|({_OVER})|\\b?mod"):
            if operator[1]:
                term = call("*", term, self.product())
            else:
                # A divisor is one factor, since `1/2x` may be x/2 or 1/(2x).
                term = call("/" if operator[2] else "mod", term, self.signed(self.factor))
        return term

    def signed(self, read: Callable[[], Formula]) -> Formula:
        if sign := self.take("[-+]"):
            return negated(self.signed(read)) if "-" in sign[0] else self.signed(read)
        return read()

    def product(self, until: str = "$") -> Formula:
        if self.peek("[-+]"):
            return self.signed(lambda: self.product(until))
        factors = [self.factor()]
        while not (self.peek(_END_OF_PRODUCT) or self.peek(self.closer) or self.peek(until)):
            # `2 3` and `x2` are no products.
            if self.peek(r"\.") or (self.peek("[0-9]") and not isinstance(factors[-1], Call)):
                raise UnreadableError(self.text[self.place :])
            factors.append(self.factor())
        return call("*", *factors) if len(factors) > 1 else factors[0]

    def factor(self) -> Formula:
        factor = self.atom()
        if self.take("!(?!!)"):
            factor = call("factorial", factor)
        if self.take(r"\^\\circ"):
            return call("*", factor, call("/", Call("pi"), Fraction(180)))
        if self.take("%"):
            return call("/", factor, Fraction(100))
        return call("^", factor, self.signed(self.script)) if self.take(r"\^") else factor

    def script(self) -> Formula:
        if single := self.take(rf"({_NUMBER})|(?!pi|{FUNCTION})([A-Za-z])"):
            return Fraction(single[1]) if single[1] else _CONSTANTS.get(single[2], single[2])
        return self.atom()

    def group(self, closer: str) -> tuple[Formula, ...]:
        outer, self.closer = self.closer, closer
        items = [self.sum()]
        while self.take(","):
            items.append(self.sum())
        self.closer = outer
        return tuple(items)

    def inside(self, closer: str) -> Formula:
        first, *others = self.group(closer)
        if others:
            raise UnreadableError(self.text)
        self.expect(closer)
        return first

    def braced(self) -> Formula:
        self.expect(r"\{")
        return self.inside(r"\}")

    def atom(self) -> Formula:
        if self.peek("[0-9.]"):
            return self.number()
        if opener := self.take(r"([(\[{|]|\\lfloor|\\lceil)"):
            closer, meaning = _GROUPS[opener[1]]
            return call(meaning, self.inside(closer)) if meaning else self.inside(closer)
        if command := self.take(r"\\(frac|binom)"):
            return call("/" if command[1] == "frac" else "binom", self.braced(), self.braced())
        if constant := self.take(r"\\?(pi|infty)"):
            return Call(constant[1])
        if command := self.take(r"\\(sum|prod|int|lim)(?:\\limits)?(?![a-z])"):
            return self.unevaluated(command[1])
        if function := self.take(rf"\\(?:text|operatorname)\{{({FUNCTION})\}}|\\?({FUNCTION})"):
            return self.function(function[1] or function[2])
        name = self.expect(_VARIABLE)[0].replace(" ", "")
        # `f(x + 1)` and `P(3)` are functions, where `n(n + 1)` is a product.
        if self.peek(r"\(" if name == "f" else r"\( ?\w+ ?(?:, ?\w+ ?)*\)"):
            return call(f"{name}()", *self.arguments())
        return _CONSTANTS.get(name, name)

    def number(self) -> Formula:
        if repeating := self.take(_REPEATING):
            whole, fixed, cycle = repeating[1], repeating[2], repeating[3] or repeating[4]
            top = int(whole + fixed + cycle) - int(whole + fixed or 0)
            return Fraction(top, int("9" * len(cycle) + "0" * len(fixed)))
        if mixed := self.take(_MIXED):
            units, top, bottom = (int(digits) for digits in mixed.groups() if digits)
            if top >= bottom:
                raise UnreadableError(mixed[0])
            return units + Fraction(top, bottom)
        return Fraction(self.expect(_NUMBER)[0].strip())

    def arguments(self) -> tuple[Formula, ...]:
        closer = r"\)" if "(" in self.expect(r"\(|\\\{")[0] else r"\\\}"
        arguments = self.group(closer)
        self.expect(closer)
        return arguments

    def function(self, name: str) -> Formula:
        if name in ("sqrt", "cbrt"):
            degree = self.inside(r"\]") if self.take(r"\[") else Fraction(2 + (name == "cbrt"))
            return call("^", self.atom(), call("/", Fraction(1), degree))
        name = re.sub("^(?:arc|a)(?!bs)", "a", name)
        base: Formula = Call("e") if name == "ln" else Fraction(10)
        if name == "log" and self.take("_"):
            base = Fraction(digit[1]) if (digit := self.take("([0-9])")) else self.script()
        power = self.signed(self.script) if self.take(r"\^") else None
        if power == -1:
            name, power = f"a{name}", None
        if self.peek(r"\(|\\\{"):
            arguments = self.arguments()
        elif self.peek(r"[{|\[]"):
            arguments = (self.atom(),)
        else:  # The argument of `\sin 2x \cos x` ends at the next function.
            arguments = (self.product(until=rf"\\?(?:{FUNCTION})|\("),)
            if self.peek(r"\("):
                raise UnreadableError(self.text[self.place :])
        value = call(name, *arguments)
        if name in ("log", "ln", "lg"):
            value = call("log", *arguments, base)
        elif name == "tanh":  # As a quotient, `\tanh 400` gets the precision to differ from 1.
            value = call("/", call("sinh", *arguments), call("cosh", *arguments))
        return value if power is None else call("^", value, power)

    def unevaluated(self, name: str) -> Formula:
        """The index gets a name of ours, so that its own name makes no difference."""
        bounds: list[Formula] = []
        if name == "int":
            if self.take("_"):
                digit = self.take("([0-9])")
                bounds.append(Fraction(digit[1]) if digit else self.signed(self.script))
        else:
            index = self.expect(rf"_ ?\{{ ?({_NAME}) ?(?:=|\\to|\\rightarrow)")[1]
            bounds.append(self.inside(r"\}"))
        if bounds and name != "lim":
            self.expect(r"\^")
            bounds.append(self.signed(self.script))
        if name == "int":
            (body,) = self.group(_DIFFERENTIAL)
            index = self.expect(_DIFFERENTIAL)[1]
            bounds = bounds or [index]
        else:
            body = self.term()
        inner = {part for part in parts(body) if isinstance(part, str) and part[0] == INDEX}
        ours = f"{INDEX}{len(inner)}"
        return Call(name, (ours, replaced(body, {_CONSTANTS.get(index, index): ours}), *bounds))
