"""Quoting text in Markdown. Only code is safe: escaped text still has its URLs made into links."""

import re
import unicodedata

from rlprep.pipelines.errors import visible


def block(text: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}text\n{_visible(text)}\n{fence}"


def span(text: str) -> str:
    """On one line. Not for a table's cell, which a `|` ends even here."""
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {_visible(' '.join(text.split()))} {ticks}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _visible(text: str) -> str:
    """Also with the characters of no width, which a terminal or a page needs to join letters."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) == "Cf" else char for char in visible(text)
    )
