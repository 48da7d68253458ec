"""Showing the characters that would drive a terminal, hide themselves or reorder other text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text with them spelled out, as `\\x1b`. Line feeds and tabs stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
