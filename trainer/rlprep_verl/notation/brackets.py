"""Reading LaTeX as tokens that nest in brackets."""

import re

_TOKEN = re.compile(r"\\begin\{\w+\}|\\end\{\w+\}|\\[a-zA-Z]+|\\.|.")
_OPENERS = ("(", "[", "{", r"\{", r"\langle", r"\begin")
_CLOSERS = (")", "]", "}", r"\}", r"\rangle", r"\end")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def _depth_change(token: str) -> int:
    bare = token.partition("{")[0] if len(token) > 2 else token
    return (bare in _OPENERS) - (bare in _CLOSERS)


def split(text: str, *separators: str) -> list[str]:
    """Split where no bracket is open."""
    parts, depth = [""], 0
    for token in tokens(text):
        depth += _depth_change(token)
        if token in separators and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def inside_of(text: str) -> str | None:
    """What one pair of brackets around the whole text holds."""
    pieces, depth = tokens(text), 0
    for place, token in enumerate(pieces, start=1):
        depth += _depth_change(token)
        if not depth:
            return "".join(pieces[1:-1]) if place == len(pieces) > 2 else None
    return None
