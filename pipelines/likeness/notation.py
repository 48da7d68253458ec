"""Normalizes mathematical symbols, so that their Unicode and LaTeX forms compare equal."""

import unicodedata

import polars as pl

from rlprep.pipelines.columnar.text import rewritten

_SIGNS = {
    "-": "\N{MINUS SIGN}\N{EN DASH}",
    "*": "\N{MULTIPLICATION SIGN}\N{ASTERISK OPERATOR}·⋅∙",
    "/": "÷\N{FRACTION SLASH}\N{DIVISION SLASH}",
    "|": "\N{DIVIDES}",
    "<=": "≤⩽",
    ">=": "≥⩾",
    " ": "°⋯",
    ".": "。",
    "'": "\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}",
}
_COMMANDS = (
    "≠ne πpi √sqrt ∞infty ±pm ∑sum ∏prod ∫int ∈in ∩cap \N{UNION}cup ⊂subset ⊆subseteq ∠angle "
    "△triangle ⊥perp ∥parallel ≡equiv →to ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ≈approx ∘circ"
)
_SYMBOLS = {symbol: sign for sign, symbols in _SIGNS.items() for symbol in symbols} | {
    command[0]: rf"\{command[1:]} " for command in _COMMANDS.split()
}
# Greek letters are mapped from LaTeX to Unicode instead, so that Greek prose keeps its words.
_GREEK = {
    rf"\{name}": " " + unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('mbd', 'md')}") + " "
    for name in (
        *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "theta", "lambda", "mu", "rho"),
        *("sigma", "tau", "phi", "psi", "omega"),
    )
}

_TYPESETTING = (
    "left|right|big+[lr]?|(?:display|text)style|limits|q?quad|text(?:bf|it|rm|normal)?|mbox"
    "|math(?:rm|bf|it)|emph|operatorname|boxed|[lc]?dots[bcm]?"
)
_LATEX = (
    (r"\\[\]\[()]", "$$"),
    (r"([0-9])\\,([0-9]{3})", "${1},${2}"),
    (rf"\\(?:{_TYPESETTING})\b|\\(?:begin|end)\{{[a-z*]+\}}|\^\s*\{{?\\circ\}}?|\\[,;:!]", " "),
    (r"\\[dtc](frac|binom)", r"\${1}"),
    (r"\{([^{}]*)\\choose", r"\binom{${1} "),
    (r"\{([^{}]*)\\over\b", "{${1}}/{"),
    (r"\\(?:cdot|times)", "*"),
    (r"\\(?:div|over)\b", "/"),
    (r"\\(?:[lr]?vert|mid)\b", "|"),
    (r"\\le(?:q|qslant)?(?:\b|([0-9]))", "<=${1}"),
    (r"\\ge(?:q|qslant)?(?:\b|([0-9]))", ">=${1}"),
    (r"\^\s*\{?\\prime\}?", "'"),
    (r"\\neq", r"\ne "),
    (r"\\lt\b", "<"),
    (r"\\gt\b", ">"),
    (r"\\(?:var|big)(phi|epsilon|theta|triangle|cap|cup)", r"\${1}"),
)
# A pattern can't count brackets, so what is nested more deeply than this keeps its `\frac`.
_DEPTH = 4
_GROUP = r"\{(?:[^{}]|" * _DEPTH + r"\{[^{}]*\}" + r")*\}" * _DEPTH
_ARGUMENT = rf"\s*({_GROUP}|\\[a-z]+|[0-9\pL])"


def without_unicode_symbols(texts: pl.Series) -> pl.Series:
    """Lowercase the texts, and write digits in ASCII and common mathematical symbols in LaTeX."""
    where = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    # NFKC alone would turn 2³ into 23, and 1½ into 11/2.
    rare = texts.gather(where).str.replace_all("[⁰¹²³⁴-⁻ⁿ]+", "^${0}")
    rare = rare.str.replace_all("[¼-¾⅐-⅞]", " ${0}").str.normalize("NFKC").str.to_lowercase()
    foreign = set(rare.str.join().str.extract_all(r"[\d--0-9]").item())
    digits = {digit: str(unicodedata.decimal(digit, digit)) for digit in foreign}
    return texts.str.to_lowercase().scatter(where, rare.str.replace_many(_SYMBOLS | digits))


def in_plain_latex(texts: pl.Series) -> pl.Series:
    r"""Remove typesetting commands, unify synonymous ones, and rewrite `\frac ab` as `a/b`."""
    where = texts.str.contains("\\", literal=True).arg_true()
    if where.is_empty():  # Compiling the patterns takes longer than searching thousands of texts.
        return texts
    latex = rewritten(texts.gather(where), _LATEX)
    for _ in range(_DEPTH):
        latex = latex.str.replace_all(rf"\\frac{_ARGUMENT}{_ARGUMENT}", " ${1}/${2} ")
    return texts.clone().scatter(where, latex.str.replace_many(_GREEK))
