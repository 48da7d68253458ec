"""One spelling for the many ways to typeset an answer. Nothing here changes its meaning."""

import re
import unicodedata

_PIECE_CHARS = 500
_SYMBOLS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{MULTIPLICATION SIGN}": r"\times ",
        "\N{FRACTION SLASH}": "/",
        "·": r"\cdot ",
        "÷": r"\div ",
        "π": r"\pi ",
        "∞": r"\infty ",
        "\N{UNION}": r"\cup ",
        "∩": r"\cap ",
        "∈": r"\in ",
        "≤": r"\le ",
        "≥": r"\ge ",
        "⩽": r"\le ",
        "⩾": r"\ge ",
        "≠": r"\ne ",
        "≈": r"\approx ",
        "±": r"\pm ",
        "√": r"\sqrt ",
        "∛": r"\sqrt[3]",
        "\N{DOT OPERATOR}": r"\cdot ",
        "\N{GREEK SMALL LETTER ALPHA}": r"\alpha ",
        "β": r"\beta ",
        "θ": r"\theta ",
        "λ": r"\lambda ",
        "ω": r"\omega ",
        "∀": r"\forall ",
        "∃": r"\exists ",
        "∅": r"\emptyset ",
        "°": r"^\circ ",
        "、": ",",
        "\N{MINUS-OR-PLUS SIGN}": r"\mp ",
    }
)
# What an unescaped `\frac`, `\text`, `\begin` or `\right` becomes in JSON.
_LOST_BACKSLASH = re.compile(r"\f(?=rac)|\t(?=ext|imes|frac|heta)|\x08(?=egin|inom)|\r(?=ight)")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
# Words and numbers, with nothing to rewrite.
_PLAIN = re.compile(r"[-0-9A-Za-z.,/]*(?: [-0-9A-Za-z.,/]+)*")

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\\\(?=frac\{|sqrt\{|pi\b)(?!.{0,500}\\end)", r"\\"),  # Escaped once too often.
        # A matrix's row break must not be read as the start of a command.
        (r"\\\\(?:\[[0-9.]{1,5}(?:pt|e[mx]|mm)\])?", " \0 "),
        # Thousands separators.
        (r"\{,\}|,\\!\s?|(?<=[0-9])\\,(?=[0-9]{3}(?![0-9]))", ","),
        # A dollar sign before a price stays, unless a second one shows them to enclose maths.
        (r"\\\$|^([^$]*)(?<!\\)\$(?=[0-9][^$]*$)", "\\1\1"),
        # Sizes, maths delimiters, Markdown bold (but not the power `2**3`) and spacing.
        (r"(?<=[0-9a-z)])\*\*(?=-?[0-9(]|[a-z]\b)|(?<=[0-9a-z)]) \*\* ", "^"),
        (r"\\(?:left|right)\.|\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-zA-Z])", ""),
        (r"\\(?:bf|[lL]arge|[hH]uge)(?![a-zA-Z])|\\(?:text)?color\{(?!white)[a-z]+\}", ""),
        (r"\$|\\[][()!]|\*\*", ""),
        ("\1 ?", "$"),
        (r"\\[,;: ]|\\q?quad|~", " "),
        (r"\s+", " "),
        # Commands that mean the same.
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\([lg]e)q(?:slant)?(?![a-zA-Z])", r"\\\1"),
        (r"\\neq(?![a-zA-Z])", r"\\ne"),
        (r"\\lbrace(?![a-zA-Z])", r"\\{"),
        (r"\\rbrace(?![a-zA-Z])", r"\\}"),
        (r"\{([^{}]{1,200}?) ?\\over(?![a-z]) ?([^{}]{1,200})\}", r"{\\frac{\1}{\2}}"),
        (r"[(\[] ?\\begin\{array\}\{[lcr]+\}", r"\\begin{pmatrix}"),
        (r"\\end\{array\} ?[])]", r"\\end{pmatrix}"),
        (r"\\[lr]?vert(?![a-zA-Z])", "|"),
        (r"\\lt(?![a-zA-Z])", "<"),
        (r"\\gt(?![a-zA-Z])", ">"),
        # Plain text for the same.
        (r"<=", r"\\le "),
        (r">=", r"\\ge "),
        (r"(?<=[a-z] )!=|\\not ?=", r"\\ne "),
        (r"\+/-", r"\\pm "),
        (r"(?<![\\a-z])(?:inf(?:inity)?|oo)(?= ?[]),]|$)", r"\\infty"),
        (r"\\varnothing", r"\\emptyset"),
        (r"\\(?:text(?:bf|it|rm|normal)?|mbox|mathrm) ?\{", r"\\text{"),
        (r"\\(?:mathbf|boldsymbol|mathit) ?\{([^{}]{0,200})\}", r"\1"),
        # A box around one value is only typesetting. A box around a list stays, and is unreadable.
        (r"\\boxed ?(?=\{(?:[^{},]|\{[^{}]{0,200}\}){0,500}\})", ""),
        # Numbers, letters and functions that were set as text.
        (r"\\text\{ ?(\$?[-0-9.,/]+|\(?[A-Z]\)?|[ei]) ?\}", r"\1"),
        (r"\\text\{ ?(\$?[0-9][0-9.,]{0,50})((?: [a-z]+){1,4})\}", r"\1\\text{\2}"),
        (r"\\(?:text|operatorname)\{(sin|cos|tan|cot|log|ln)\}", r"\\\1 "),
        (r"<sup>([^<]{1,50})</sup>", r"^{\1}"),
        (r"<sub>([^<]{1,50})</sub>", r"_{\1}"),
        # A full stop before a closing bracket.
        (r"(?<=[0-9}])\. ?(?=[])])", ""),
        (r"\\%", "%"),
        (r"\^ ?\{ ?\\circ ?\}|\^ \\circ|\\degree", r"^\\circ"),
        # Braces around every argument, except a script of one character.
        (r"\\frac ?([0-9a-zA-Z]|\\pi)", r"\\frac{\1}"),
        (r"\\frac ?(\{(?:[^{}]|\{[^{}]{0,50}\}){0,200}\}) ?([0-9a-zA-Z]|\\pi)", r"\\frac\1{\2}"),
        (r"\\frac ?(\{[^{}]{0,200}\}) \{", r"\\frac\1{"),
        (r"\\frac \{", r"\\frac{"),
        (r"\\sqrt ?([0-9]+(?:\.[0-9]+)?|[a-zA-Z])", r"\\sqrt{\1}"),
        (r"\\sqrt ?\(([^()]{0,200})\)", r"\\sqrt{\1}"),
        (r"\^\((-?[0-9]+)\)", r"^{\1}"),
        (r"\^(-?[0-9]+\.[0-9]+|-?[0-9]{2,}|-[0-9])", r"^{\1}"),
        (r"([_^])\{([0-9a-zA-Z])\}(?![0-9])", r"\1\2"),
        (r"\+ ?\\infty", r"\\infty"),
        ("\0", r"\\\\"),
    )
]
_SPACE = re.compile(r"(?<![0-9]) | (?![0-9])")


def tidied(text: str) -> str:
    if not _PLAIN.fullmatch(text):
        text = _LOST_BACKSLASH.sub(lambda lost: "\\" + "btfr"["\b\t\f\r".index(lost[0])], text)
        if not text.isascii():
            text = _SUPERSCRIPT.sub(r"^{\g<0>}", VULGAR_FRACTION.sub(r" \g<0>", text))
            text = plain_forms(text).translate(_SYMBOLS)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    return text.strip().removesuffix(".").rstrip()


def plain_forms(text: str) -> str:
    """Unicode's NFKC, a piece at a time: its work grows with the square of a run of accents."""
    pieces = (text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS))
    # One ligature can stand for 18 letters, so the growth is bounded too.
    return "".join(unicodedata.normalize("NFKC", piece)[: 3 * _PIECE_CHARS] for piece in pieces)


def squeezed(text: str) -> str:
    """Tidied text without its spaces, except those between two digits."""
    return _SPACE.sub("", text)
