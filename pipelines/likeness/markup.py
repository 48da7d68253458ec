"""Removes what forums, wikis and OCR add to a problem. Only decontamination looks past these."""

import polars as pl

from rlprep.pipelines.columnar.text import rewritten

_SYNONYMS = {
    r"\plus{}": "+",
    r"\minus{}": "-",
    r"\equal{}": "=",
    r"\pmod": r"\mod",
    r"\bmod": r"\mod",
    r"\rightarrow": r"\to",
    r"\longrightarrow": r"\to",
}
_MARKUP = (
    # An author's credit follows the problem, on a line of its own.
    (r"\n\s*(?:\[i\][^\n0-9$?]{1,60}\[/i\]|(?:\[i\]|[*(])?proposed by [^\n?]{1,80})\s*$", ""),
    (r"(?s)\[[biu]\](.*?)\[/[biu]\]", "${1}"),
    (
        r"\[/?(?:list|url|img|hide|color|size|center|quote)(?:=[^\]]*)?\]|\[\*\]|\shttps?://\S+"
        r"|\\(?:item|bullet|hline|math(?:bb|cal|scr|sf)|boldsymbol)\b|(?:\[t\])?\{\|[clr| ]+\|\}",
        " ",
    ),
    (r"([0-9])\$?\^\{?[\s{]*(st|nd|rd|th)\b", "${1}${2}"),
    # A careless export turns the start of `\frac` into a form feed.
    (r"\frac\{([^{}]*)\}\{([^{}]*)\}", " ${1}/${2} "),
    (r"\$\s*-([a-z]{4})", " ${1}"),
    (r"\$\s+!", " factorial "),
    # These are Markdown's italics, a bullet in running text, and a product that needs no sign.
    (r"(^|\s)\*(\pL[\pL -]+\pL)\*", "${1}${2} "),
    (r"([.:;]\s|\n)\s*- +(\pL{3}|\$)|\s-\s+((?:and?|i[fnt]|no|or|the) \pL\pL)", " ${1}${2}${3}"),
    (r"([^*\s]\s*)\*\s*([a-z(\\])", "${1} ${2}"),
)


def with_usual_drawings(drafts: pl.DataFrame) -> pl.DataFrame:
    """Write a wiki's `<asy>` as `[asy]`, which `spelling.normalized` knows as a drawing."""
    return drafts.with_columns(pl.col("question").str.replace_all("<(/?asy)>", "[${1}]"))


def without_markup(texts: pl.Series) -> pl.Series:
    """Take texts as `spelling.normalized` returns them."""
    return rewritten(texts.str.replace_many(_SYNONYMS), _MARKUP)
