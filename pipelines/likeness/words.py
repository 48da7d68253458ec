"""Classifies tokens into those that define a problem and those that a copy may vary.

The words are English and Chinese. In another language only digits and operators are told apart.
"""

import re
from functools import lru_cache

import polars as pl

PUNCTUATION = frozenset(".?:")
OPERATORS = frozenset("+-*/=<>^")
NEGATIONS = frozenset(("not", "no", "never", "neither", "nor"))
NEGATING_PREFIXES = ("in", "im", "ir", "un", "non", "dis")

_MATHS = re.compile(
    r"[0-9].*|[-+*/=<>^|%]|frac|sqrt|binom|factorial|pi|infty|ne|pm|log|ln|lim|[lr](?:floor|ceil)"
    r"|(?:arc)?(?:sin|cos|tan|cot|sec|csc)|zero|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|[mb]illion|dozen|half|twice|thrice|double|triple|third|quarter"
    r"|(?:four|fif|six|seven|eigh|nin|ten)th|[零两二三四五六七八九十百千万半]"
)
_KEYWORDS = re.compile(
    r"not|no|never|cannot|except|least|most|(?:max|min)(?:im(?:um|al|ize))?|largest|smallest"
    r"|greatest|more|less|fewer|greater|larger|smaller|odd|even|sum|product|difference|quotient"
    r"|remainder|area|perimeter|volume|radius|diameter|circumference|positive|negative|nonnegative"
    r"|prime|composite|distinct|mean|median|mode|before|after|first|second|last|true|false"
    r"|incorrect|(?:in|de)creas(?:e[sd]?|ing)|without|inside|outside|(?:in|ex)terior|domain|range"
    r"|rows?|columns?|plus|minus|times|add(?:ed)?|subtract(?:ed)?|multipl(?:y|ied)|divided?"
    r"|cubed|gcd|lcm|cap|cup|[ivx]{2,4}|[b-hj-rt-z\u03b1-\u03c9]|[不大小奇偶和差积正负加减乘除]"
    r"|[^\w\x00-\x7f]"
)
_STOP_WORDS = re.compile(
    r"an?|the|of|to|in|is|are|be|s|that|this|its?|then|so|and|if|let|given|suppose|please|kindly"
    r"|what|find|compute|calculate|determine|evaluate|solve|work|out|value|following|problem"
    r"|question|answer|how|many|much|tell|me|you|can|do|does|will|would|now|t?here|step|by"
    r"|[.?:的了是请问求题目]"
)
_SYNONYMS = {
    **dict.fromkeys(("greatest", "maximum", "maximal", "max"), "largest"),
    **dict.fromkeys(("least", "minimum", "minimal", "min"), "smallest"),
    **dict.fromkeys(("greater", "larger"), "more"),
    **dict.fromkeys(("fewer", "smaller"), "less"),
}
_SMALL = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

# Every token of every comparison is looked up, and a few thousand words make up most of them.
_cached = lru_cache(maxsize=1 << 16)


def is_number(token: str) -> bool:
    return token[0].isdigit()


def as_digits(token: str) -> str:
    return str(_SMALL.index(token)) if token in _SMALL else token


@_cached
def is_maths(token: str) -> bool:
    """Tell whether the token is a number (in digits or words), an operator or a function."""
    return _MATHS.fullmatch(token) is not None


@_cached
def is_keyword(token: str) -> bool:
    """Tell whether the answer depends on this token, as it does on `largest`, `not` or `y`."""
    return _KEYWORDS.fullmatch(token) is not None


def keywords(tokens: list[str]) -> list[str]:
    """Return the keywords among the tokens, sorted, with synonyms mapped to one word."""
    return sorted(_SYNONYMS.get(token, token) for token in tokens if is_keyword(token))


@_cached
def is_content(token: str) -> bool:
    """Tell whether the token is neither punctuation nor a stop word such as `the` or `find`."""
    return _STOP_WORDS.fullmatch(token) is None


def classified(tokens: pl.Series) -> pl.DataFrame:
    """Give `is_maths` and `is_content` for a whole column of tokens."""
    maths, stop = (tokens.str.contains(f"^(?:{each.pattern})$") for each in (_MATHS, _STOP_WORDS))
    return pl.DataFrame({"is_maths": maths, "is_content": ~stop})
