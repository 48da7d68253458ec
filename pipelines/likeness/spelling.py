"""Normalizes what varies between copies of a problem: case, spacing and the style of its LaTeX."""

import polars as pl

from rlprep.pipelines.columnar.text import rewritten, without_ascii_spaces
from rlprep.pipelines.likeness.notation import in_plain_latex, without_unicode_symbols

_NUMBERING = r"(?i)^[\s*#]*(?:(?:problem|question|exercise|q)\s*#?[0-9]{1,4}[:).]|[0-9]{1,4}[).]\s)"
_DIAGRAM = r"(?s)\[asy\].*?(?:\[/asy\]|$)"
_ANSWER_FORM = (
    r"(?:express|give|enter|write|state)\s+(?:your|the)\s+answers?\s+(?:as|in|to|with)\b"
    r"(?:\.[0-9]|:\S|[^.?:\n])*[.?]?"
)

# Any spacing is accepted, so that a list such as `10,100` reads the same as `10, 100`.
_THOUSANDS = (r"([0-9])\s*(?:,|\{,\})\s*((?:[0-9]{3})+)\b", "${1}${2}")
# `.0` and `.00` are dropped, but not `.000`, which may be a thousand in German.
_DECIMALS = (r"([\s$({=+-])\.([0-9])", "${1}0.${2}"), (r"([0-9])\.00?(?-u:\b)", "${1}")
_PROSE = (
    (r"[_^]\{\}", ""),
    # HTML tags and Markdown's rules, bold and bullets must not be read as operators.
    (r"</?[a-z_]{2,}\s*/?>|<\|\w+\|>|-{3,}|={3,}", " "),
    (r"(^|\s)\*\*([^\s*][^*]*)\*\*", "${1}${2} "),
    (r"(?m)^[ \t]*[-*] +(\pL{3}|[ai]\pL? \pL\pL)", "${1}"),
    (_NUMBERING, ""),
    (_ANSWER_FORM, ""),
    # Matches can't overlap, so `1,000,000` takes two passes.
    _THOUSANDS,
    _THOUSANDS,
    *_DECIMALS,
    (r"''\(", " prime '("),
    (r"'\(", " prime ("),
    (r"([0-9)}]|\b[a-z])\s*!", "${1} factorial "),
    # A hyphen must not be read as a minus sign.
    (r"(\pL\pL)\s*-\s*(\pL\pL)", "${1} ${2}"),
    (r"([0-9\pL]\$?)(?:-|\s+-\s+)([a-z]{4})", "${1} ${2}"),
)
# One search finds the texts that need any rewrite. Word boundaries would make it slow.
_ANY_PROSE = "|".join(f"(?:{pattern})" for pattern, _ in _PROSE).replace(r"\b", "")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_SYMBOL = r"[\p{Sm}\p{So}--[:ascii:]]"
_TOKEN = rf"{_NUMBER}|[{_UNSPACED}{_SYMBOL}]|[\pL\pM--{_UNSPACED}]+|[-+*/=<>^|%.?:]"
_NOT_CONTENT = rf"[^\pL\pM0-9{_SYMBOL}+*/=<>^|%-]+"


def normalized(questions: pl.Series) -> pl.Series:
    """Normalize questions, and drop drawings, list numbers and sentences on the answer's form."""
    text = without_unicode_symbols(questions.fill_null("")).str.replace_all(_DIAGRAM, " ")
    text = in_plain_latex(text)
    where = text.str.contains(_ANY_PROSE).arg_true()
    return text if where.is_empty() else text.scatter(where, rewritten(text.gather(where), _PROSE))


def compacted(texts: pl.Series) -> pl.Series:
    """Reduce normalized texts to their letters, digits and operators, with no spaces."""
    return without_ascii_spaces(texts).str.replace_all(_NOT_CONTENT, "")


def tokens(texts: pl.Series) -> pl.Series:
    """Split normalized texts into numbers, words, CJK characters, operators and punctuation."""
    return texts.str.extract_all(_TOKEN)


def digits(questions: pl.Series) -> pl.Series:
    """Return all the digits of each question, except those of its number in a list."""
    text = without_unicode_symbols(questions).str.replace(_NUMBERING, "")
    return _only_digits(rewritten(text, _DECIMALS))


def omitted_digits(questions: pl.Series) -> pl.DataFrame:
    """Return the digits of the drawing and the answer form, or null where there is none."""
    form = questions.str.extract(f"(?i){_ANSWER_FORM}", 0).str.extract_all(_NUMBER).list.join(" ")
    drawing = _only_digits(questions.str.extract(f"(?i){_DIAGRAM}", 0))
    return pl.DataFrame({"drawing": drawing, "answer_form": form.replace("", None)})


def _only_digits(texts: pl.Series) -> pl.Series:
    return texts.str.extract_all("[0-9]+").list.join("")
