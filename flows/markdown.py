"""Quoting text in Markdown. Only code is safe: escaped text still has its URLs made into links."""

import re
import unicodedata

from rlprep.pipelines.errors import visible


def block(text: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}text\n{_visible(text)}\n{fence}"


def span(text: str) -> str:
    """Quote text as inline code. It is unsafe in a table, where a `|` still ends the cell."""
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {_visible(' '.join(text.split()))} {ticks}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _visible(text: str) -> str:
    """Escape control characters, and also the zero-width ones that `visible` keeps."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) == "Cf" else char for char in visible(text)
    )
