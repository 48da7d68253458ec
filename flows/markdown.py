"""Quoting text in Markdown. Only code is safe: escaped text still has its URLs made into links."""

import re
import unicodedata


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
    """With controls spelled out: they reorder text, and PostgreSQL refuses a NUL."""
    return "".join(
        ascii(char)[1:-1]
        if char not in "\n\t" and unicodedata.category(char) in ("Cc", "Cf", "Cs")
        else char
        for char in text
    )
