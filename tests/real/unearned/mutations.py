"""Small changes to a reference. Each gives candidates, and the oracle says which changed it."""

import re

_OTHER_UNITS = ("kilometers", "cm", "inches", "feet", "hours", "minutes", "grams", "cents")
_OTHER_WORDS = ("north", "second", "Smith", "river", "never", "king")
_OTHER_BRACKET = {"(": "[", "[": "(", ")": "]", "]": ")"}
_ITEM = r"[^,()\[\]&]+?"
# Each of these has the value of what is put into it, and takes a symbolic comparison to see so.
DISGUISES = (
    r"\frac{\sqrt{8}}{2\sqrt{2}}\left(#\right)",
    r"\frac{\pi\left(#\right)}{\pi}",
    r"\left(#\right)+\sqrt{12}-2\sqrt{3}",
    r"\left(#\right)+\ln 6-\ln 2-\ln 3",
)


def _replaced(text, pattern, change):
    """The text with one match changed, for each match in turn."""
    return [text[: m.start()] + change(m) + text[m.end() :] for m in re.finditer(pattern, text)]


def sign(text, rng):
    flipped = _replaced(text, r"(?<=.)[-+]", lambda m: "-" if m[0] == "+" else "+")
    added = _replaced(text, r"(?:^|(?<=[(\[,&=]))(?= *(?:\d|\\[dt]?frac|\\sqrt))", lambda m: "-")
    return [text[1:], *flipped] if text.startswith("-") else flipped + added


def digit(text, rng):
    return _replaced(text, "[0-9]", lambda m: rng.choice("123456789".replace(m[0], "")))


def exponent(text, rng):
    raised = _replaced(text, r"(?<=\^)\d|(?<=\^\{)\d+", lambda m: str(int(m[0]) + 1))
    rooted = _replaced(text, r"\\sqrt(?!\[)", lambda m: r"\sqrt[3]")
    return raised + rooted or _replaced(text, r"(?:\d|\b[a-z])$", lambda m: m[0] + "^{2}")


def unit(text, rng):
    other = rf"\text{{ {rng.choice(_OTHER_UNITS)}}}"
    return [
        *_replaced(text, r"\\(?:text|mbox) *\{[^{}]*\}", lambda m: other),
        *_replaced(text, r"(?<=\})\^2$", lambda m: "^3"),
        *_replaced(text, r"(?<=[a-z]\})$", lambda m: "^2"),
        *_replaced(text, r"\^\{?\\circ\}?$", lambda m: rng.choice([r"\text{ radians}", other])),
        *_replaced(text, r"\\%$", lambda m: other),
        *_replaced(text, r"^\\\$(.*)", lambda m: m[1] + r"\text{ cents}"),
    ]


def bracket(text, rng):
    return _replaced(text, r"[()\[\]]", lambda m: _OTHER_BRACKET[m[0]]) if "," in text else []


def order(text, rng):
    text = re.sub(r"\\left|\\right", "", text)
    if "matrix" in text:
        pattern = r"(?<=matrix\})(.+?)(&|\\\\)(.+?)(?=&|\\\\|\\end)"
    else:
        pattern = rf"(?<=[(\[,])({_ITEM})(,)({_ITEM})(?=[,)\]])"
    return _replaced(text, pattern, lambda m: f" {m[3]} {m[2]} {m[1]} ")


def absolute_value(text, rng):
    if "|" in text:
        return [re.sub(r"(?:\\left|\\right)? *\|", "", text)]
    name, equals, value = text.rpartition("=")
    whole = [rf"{name}{equals}\left|{value}\right|"] if re.search(r"-|\b[a-z]\b", value) else []
    return whole + _replaced(text, r"(?<![a-zA-Z\\^])[a-z](?![a-zA-Z])", lambda m: f"{{|{m[0]}|}}")


def nudge(text, rng):
    """A change that floating point would lose."""
    tiny = f"10^{{-{rng.choice([7, 12, 20, 40])}}}"
    return [f"{text}+{tiny}", rf"\left({text}\right)\left(1+{tiny}\right)"]


def leading_sign(text, rng):
    return _replaced(text, r"^(?=[1-9])", lambda m: "-")


def word(text, rng):
    return [f"not {text}", *_replaced(text, r"[^\W\d]{3,}", lambda m: rng.choice(_OTHER_WORDS))]


def disguised(text, rng):
    return rng.choice(DISGUISES).replace("#", text)


OF_MATHEMATICS = (sign, digit, exponent, unit, bracket, order, absolute_value, nudge)
OF_PHRASES = (leading_sign, digit, word)
