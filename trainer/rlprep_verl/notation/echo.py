r"""Telling an answer from the question handed back.

`Compute $2^{10}+3$` holds a formula with the right value, so having that value shows nothing.
There, an answer must also be written as the reference is.
"""

import re
from collections import Counter
from collections.abc import Callable

from rlprep_verl.notation.brackets import split
from rlprep_verl.notation.latex import squeezed, tidied
from rlprep_verl.notation.numerals import NUMERAL, value
from rlprep_verl.notation.wording import words_of

_MAX_QUESTION_CHARS = 20_000
_DELIMITED = re.compile(r"(?<!\\)\$\$?(.+?)(?<!\\)\$|\\\[(.+?)\\\]|\\\((.+?)\\\)", re.DOTALL)
# What ends a formula in running text: a word, the end of a sentence, or an environment.
_PROSE = re.compile(
    r"\\(?:begin|end)\{(?:align|equation|eqnarray|gather)\*?\}|\\text\{[^{}]*\}|[?;]|[.,:](?= |$)"
    r"|(?<![\\A-Za-z{])(?!sqrt|sin|cos|tan|log|exp)(?:[A-Za-z]{3,}|of|is|if|to|in|as|by|at|or)\b(?!\})"
    r"|[^\x00-\x7f]+"
)
_SEPARATORS = ("=", "<", ">", r"\le", r"\ge", r"\approx", r"\equiv", "&", ",")
# `x =`, units, and words.
_NO_OPERAND = re.compile(r"^[^=]{1,12}=(?=[^=]*$)|\\text\{[^{}]*\}(?:\^[23])?|\^\\circ| [a-z]{3,}")
_OPERAND = re.compile(r"(-?) ?(?:\\frac\{|\\cdot|\\times|([0-9.]*[0-9]|\\?sqrt|\\?pi|\\[a-z]+|\w))")
_ARITHMETIC = re.compile(r"(?:[-+*/^(){}0-9. ]|\\(?:times|cdot|div|frac))+")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_NAMES_A_NOTATION = re.compile(r"fraction|decimal|percent|mixed number|notation|[分小]数", re.I)


def hands_back(reference: str, answer: str, question: str, is_equal: Callable[[str], bool]) -> bool:
    """Both texts are tidied, and have one value. `is_equal` says if a formula has it too."""
    if not question:
        return False
    if "=" in answer and "=" not in reference:  # The last side of a working is its answer.
        if _stands_in(answer, tidied(question[:_MAX_QUESTION_CHARS])):
            return True
        answer = answer.rpartition("=")[2].strip()
    ours, theirs = _operands(reference), _operands(answer)
    if ours == theirs:
        return False
    text = tidied(question[:_MAX_QUESTION_CHARS])
    is_copied = _stands_in(answer, text)
    if notation(answer):
        # A number that the question merely mentions is right, unless it was to be converted.
        is_converted = not notation(reference) or _NAMES_A_NOTATION.search(question)
        is_other = notation(answer) != notation(reference)
        return is_copied and is_other and bool(is_converted)
    if is_copied or (notation(reference) and _only_combines(answer, text)):
        return True
    stated = [
        operands
        for formula in _formulas(question[:_MAX_QUESTION_CHARS], text)
        if not notation(formula) and (operands := _operands(formula)) != ours and is_equal(formula)
    ]
    if not stated:
        return False
    expected, given = _unsigned(ours), _unsigned(theirs)
    # `\frac{1}{5} + \frac{2}{5}i` may stand for `\frac{1+2i}{5}`, if it holds no stated formula.
    return given.keys() != expected.keys() or any(
        asked == given if given == expected else asked <= given for asked in map(_unsigned, stated)
    )


def notation(text: str) -> str | None:
    """How a number in its lowest terms is written, or None for any other text."""
    numeral = NUMERAL.fullmatch(text)
    if not numeral:
        return None
    if not (bottom := numeral["bottom"] or numeral["divisor"] or numeral["of"]):
        return "scientific" if numeral["exponent"] else "decimal"
    exact = value(numeral).exact()
    if exact is None or bottom != str(exact.denominator):
        return None
    return "mixed" if numeral["whole"] or numeral["parts"] else "fraction"


def _only_combines(answer: str, question: str) -> bool:
    """Whether the answer leaves arithmetic on the question's own numbers undone: `25+17`."""
    if NUMERAL.fullmatch(answer) or not _ARITHMETIC.fullmatch(answer):
        return False
    used = _NUMBER.findall(answer)
    return len(used) > 1 and set(used) <= set(_NUMBER.findall(question))


def _stands_in(answer: str, question: str) -> bool:
    part, whole = (squeezed(words_of(text)) for text in (answer, question))
    return re.search(rf"(?<![-+0-9.]){re.escape(part)}(?!\.?[0-9])", whole) is not None


def _formulas(question: str, text: str) -> list[str]:
    """What the question sets as maths, the maths between its words, and their sides."""
    found = [tidied(match[match.lastindex or 0]) for match in _DELIMITED.finditer(question)]
    found += _PROSE.split(text)
    found += [side for formula in found for side in split(formula, *_SEPARATORS)]
    return [each for formula in dict.fromkeys(found) if (each := formula.strip(" .,:?"))]


def _operands(text: str) -> Counter[str]:
    """The numbers, letters and functions of a formula, each with its sign."""
    matches = _OPERAND.findall(_NO_OPERAND.sub("", text))
    return Counter(filter(None, (sign + name.lstrip("\\") for sign, name in matches)))


def _unsigned(operands: Counter[str]) -> Counter[str]:
    r"""Also without the 1 that `\frac{1}{2}x` has and `\frac{x}{2}` lacks."""
    names = (name.lstrip("-") for name in operands.elements())
    return Counter(name for name in names if name not in ("", "1"))
