"""A problem's text without what varies between copies: case, spacing and the style of its LaTeX."""

import polars as pl

NUMBERING = r"(?i)^[\s*#]*(?:(?:problem|question|exercise|q)\s*#?[0-9]{1,4}[:).]|[0-9]{1,4}[).]\s)"
_DIAGRAM = r"(?s)\[asy\].*?(?:\[/asy\]|$)"

_SYMBOLS = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "·": "*",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": r"\ne ",
    "π": r"\pi ",
    "√": r"\sqrt ",
    "∞": r"\infty ",
    "°": " ",
    "。": ".",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_TYPESETTING = (
    "left|right|big+[lr]?|displaystyle|limits|q?quad|text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox"
    "|emph|operatorname|boxed|[lc]?dots[bcm]?"
)
_LATEX = (
    (rf"\\(?:{_TYPESETTING})\b|\\(?:begin|end)\{{[a-z*]+\}}|\^\s*\{{?\\circ\}}?|\\[,;:!]", " "),
    (r"\\[dtc]?frac\s*([0-9])\s*([0-9])", r"\frac $1 $2 "),
    (r"\\[dtc](frac|binom)", r"\${1}"),
    (r"\\(?:cdot|times)", "*"),
    (r"\\div\b", "/"),
    (r"\\le(?:q|qslant)?(?:\b|([0-9]))", "<=${1}"),
    (r"\\ge(?:q|qslant)?(?:\b|([0-9]))", ">=${1}"),
    (r"\\neq", r"\ne "),
    (r"\\lt\b", "<"),
    (r"\\gt\b", ">"),
    (r"\\var(phi|epsilon|theta)", r"\${1}"),
)
_PROSE = (
    (r"[_^]\{\}", ""),
    (NUMBERING, ""),
    (
        r"(?:express|give|enter|write|state) (?:your|the) answers? (?:as|in|to|with)\b[^.?]*[.?]?",
        "",
    ),
    (r"([0-9])(?:,\s{2,}|,|\{,\})([0-9]{3})\b", "${1}${2}"),
    (r"([0-9])(?:,\s{2,}|,|\{,\})([0-9]{3})\b", "${1}${2}"),
    (r"(\pL\pL)-(\pL\pL)", "${1} ${2}"),
)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_TOKEN = rf"[0-9]+(?:\.[0-9]+)?|[{_UNSPACED}]|[\pL&&[^{_UNSPACED}]]+|[-+*/=<>^|%!.?:]"
_NOT_CONTENT = r"[^\pL0-9+*/=<>^|%-]+"


def respelled(questions: pl.Series) -> pl.Series:
    """Without its drawing, its number in a list, and any sentence on the form of the answer."""
    text = _in_ascii_symbols(questions.fill_null(""))
    text = text.str.to_lowercase().str.replace_all(_DIAGRAM, " ")
    has_latex = text.str.contains("\\", literal=True)
    latex = text.filter(has_latex).str.replace_all(r"\\[\]\[()]", " ")
    for pattern, replacement in _LATEX:
        latex = latex.str.replace_all(pattern, replacement)
    text = text.scatter(has_latex.arg_true(), latex)
    for pattern, replacement in _PROSE:
        text = text.str.replace_all(pattern, replacement)
    return text


def _in_ascii_symbols(text: pl.Series) -> pl.Series:
    where = (text.str.len_bytes() != text.str.len_chars()).arg_true()
    plain = text.gather(where).str.replace_all("([²³])", "^${1}").str.normalize("NFKC")
    return text.clone().scatter(where, plain.str.replace_many(_SYMBOLS))


def solid(texts: pl.Series) -> pl.Series:
    """Respelled texts as one run of letters, digits and operators."""
    return texts.str.replace_all(" ", "", literal=True).str.replace_all(_NOT_CONTENT, "")


def tokens(texts: pl.Series) -> list[list[str]]:
    """Respelled texts as numbers, words, Chinese characters, operators and full stops."""
    return texts.str.extract_all(_TOKEN).to_list()


def drawn_numbers(questions: pl.Series) -> pl.Series:
    """The digits of each problem's drawing, or null if it has none."""
    return questions.str.extract(f"(?i){_DIAGRAM}", 0).str.replace_all("[^0-9]+", "")
