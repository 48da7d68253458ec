"""Rules for problems whose text lacks something, or holds what it should not."""

# ruff: noqa: RUF001

import polars as pl

from rlprep.pipelines.unfit.signs import (
    ANSWER,
    IS_WRITTEN,
    PROSE,
    QUESTION,
    Rule,
    bare,
    has,
    onward,
    words,
)

_PICTURE = r"(?:figure|diagram|picture|illustration|drawing|image|graph|chart|histogram)"
_DRAWN = (
    r"\\begin\{(?:asy|tikzpicture|picture|tabular|array)\}|<svg|<table|\bdraw\(|"
    r"\|[^\n]*\|[^\n]*\n[^\n]*(?:\|[ :]*--|--[ :]*\|)"
)
_PLACEHOLDER = r"!\[[^\]]*\]\([^)]*\)|<img\b|<image>|\\includegraphics"
_CITED = (
    rf"\b(?:{_PICTURE}s? (?:below|above|shown|shows|(?:on|at|to) (?:the )?(?:right|left))|"
    rf"(?:following|adjoining|accompanying|attached|adjacent) {_PICTURE}|"
    r"(?:in|see|from|refer to) (?:the |this )?(?:figure|diagram|picture|fig))\b|"
    r"\[img|\.(?:png|jpe?g|gif)\b|如[下右左上]?图|[下右左]图|见图|图所示"
)
_SHOWN = (
    r"\b(?:as (?:shown|pictured|illustrated|depicted)|"
    r"(?:shown|pictured|depicted|illustrated|graphed) (?:below|above|here))\b"
)
_WRITTEN_OUT = (
    r"\b(?:below|shown)\b"
    r"(?:.*(?:\\begin\{|\$\$|\\\[|\\bullet|(?:\n[^\n]*[0-9][^\n]*){3})|: *[a-z0-9$])"
)
"""What is "shown below" and not called a figure may follow as text."""


def _missing_figure() -> pl.Expr:
    """A text that cites a figure which it lacks. No rule can tell whether the text is enough."""
    cited = pl.coalesce(onward(_CITED), pl.when(~has(_WRITTEN_OUT)).then(onward(_SHOWN)))
    return pl.coalesce(words(_PLACEHOLDER), pl.when(~has(_DRAWN)).then(cited))


def _answer_given() -> pl.Expr:
    """The row's own answer, stated as the answer. A format's example is no such statement."""
    mark = r"(?:\banswer(?: is:?|:)|答案(?:[是为][:：]?|[:：])|\\boxed)"
    stated = words(rf"{mark}\s*[^\n]+?(?:[.,;]\s|[。，\n]|$)")
    value = bare(stated.str.replace(f"(?i)^{mark}", "").str.strip_chars_end(" ,;，\n"))
    supposing = r"(?:\b(?:if|example|e\.g|such as|suppose|like)\b|例如|如果|若)"
    example = rf"{supposing}[^.。,，]*[.,，]*(?: then)?(?: the| write)?[ $]*{mark}"
    # A worked example or an earlier part may happen to have the same answer.
    is_other = has(rf"{example}|{mark}.*[?？]", pl.when(value == ANSWER).then(PROSE))
    return pl.when(ANSWER != "", ~is_other).then(stated)


def _broken_text() -> pl.Expr:
    """Wrong decoding, escapes that ate a command's first letter, and texts that stop short."""
    decoded = r"\x{fffd}|(?-i:â€|Ã[\x{80}-\x{bf}]|Â[\x{a0}-\x{bf}]|âˆ|ï¼)|锟斤拷"
    eaten = r"[\x00-\x08]|\x0c(?:rac|orall)|\t(?:imes\b|ext\{|heta\b|riangle\b)|\right\b"
    left_over = (
        r"translate the (?:above |following )?text (?:above )?into english|\[object Object\]"
    )
    # Many sound problems end with "is" or "equals", for the reader to complete.
    cut = r"\b(?:the|and|find|compute|evaluate|the value of):?\s*$"
    end = QUESTION.str.tail(40)
    return pl.coalesce(
        onward(f"{decoded}|{eaten}|{left_over}", QUESTION),
        pl.when(IS_WRITTEN, has(cut, end), ~has(r"^(?:wh|how)|[?？]")).then(end),
    )


_OF_FIGURES = r"fig|diagram|picture|illustrat|drawing|image|graph|chart|histogram|shown|depicted|图"
MISSING_FIGURE = Rule(
    has(rf"{_OF_FIGURES}|!\[|img|\.(?:png|jp|gif)") & ~(pl.col("has_images") | has(r"\[asy\]")),
    _missing_figure,
)
ANSWER_GIVEN = Rule(has(r"answer(?: is|:)|答案|\\boxed"), _answer_given)
BROKEN_TEXT = Rule(
    QUESTION.str.contains(r"[\x00-\x09\x0c\r\x{fffd}âÃÂï锟]|ranslate the|\[object|[a-z]:?\s*$"),
    _broken_text,
)
