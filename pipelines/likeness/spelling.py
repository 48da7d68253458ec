"""A problem's text without what varies between copies: case, spacing and the style of its LaTeX."""

import polars as pl

from pipelines.utf8 import without_ascii_spaces

_NUMBERING = r"(?i)^[\s*#]*(?:(?:problem|question|exercise|q)\s*#?[0-9]{1,4}[:).]|[0-9]{1,4}[).]\s)"
_DIAGRAM = r"(?s)\[asy\].*?(?:\[/asy\]|$)"
_ANSWER_FORM = (
    r"(?:express|give|enter|write|state)\s+(?:your|the)\s+answers?\s+(?:as|in|to|with)\b"
    r"(?:\.[0-9]|[^.?])*[.?]?"
)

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
    (r"([0-9])\\,([0-9]{3})", "${1},${2}"),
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
# With any spacing, so that a list such as `10,100` reads the same as `10, 100`.
_THOUSANDS = (r"([0-9])\s*(?:,|\{,\})\s*((?:[0-9]{3})+)\b", "${1}${2}")
_PROSE = (
    (r"[_^]\{\}", ""),
    (r"(^|\s)\*\*(\pL[^*]*)\*\*", "${1}${2} "),  # Markdown's bold is no product.
    (_NUMBERING, ""),
    (_ANSWER_FORM, ""),
    # Matches can't overlap, so `1,000,000` takes two passes.
    _THOUSANDS,
    _THOUSANDS,
    (r"([\s$({=+-])\.([0-9])", "${1}0.${2}"),
    (r"([0-9)}]|\b[a-z])\s*!", "${1} factorial "),
    # A hyphen is no minus.
    (r"(\pL\pL)(?:-|\s+-\s+)(\pL\pL)", "${1} ${2}"),
    (r"([0-9\pL]\$?)(?:-|\s+-\s+)([a-z]{4})", "${1} ${2}"),
)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_TOKEN = rf"{_NUMBER}|[{_UNSPACED}]|[\pL&&[^{_UNSPACED}]]+|[-+*/=<>^|%.?:]"
_NOT_CONTENT = r"[^\pL0-9+*/=<>^|%-]+"


def respelled(questions: pl.Series) -> pl.Series:
    """Without its drawing, its number in a list, and any sentence on the form of the answer."""
    text = _in_ascii_symbols(questions.fill_null(""))
    text = text.str.to_lowercase().str.replace_all(_DIAGRAM, " ")
    has_latex = text.str.contains("\\", literal=True)
    latex = text.filter(has_latex).str.replace_all(r"\\[\]\[()]", "$$")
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
    return without_ascii_spaces(texts).str.replace_all(_NOT_CONTENT, "")


def tokens(texts: pl.Series) -> pl.Series:
    """Respelled texts as lists of numbers, words, Chinese characters, operators and stops."""
    return texts.str.extract_all(_TOKEN)


def digits(questions: pl.Series) -> pl.Series:
    """All of a problem's digits, but for its number in a list."""
    return _only_digits(questions.str.replace(_NUMBERING, ""))


def asides(questions: pl.Series) -> pl.DataFrame:
    """The digits of what `respelled` leaves out, or null where a problem has no such part."""
    form = questions.str.extract(f"(?i){_ANSWER_FORM}", 0).str.extract_all(_NUMBER).list.join(" ")
    drawing = _only_digits(questions.str.extract(f"(?i){_DIAGRAM}", 0))
    return pl.DataFrame({"drawing": drawing, "answer_form": form.replace("", None)})


def _only_digits(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("[^0-9]+", "")
