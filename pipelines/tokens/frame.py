"""Holds a frame, the text that a chat template puts around messages, for polars to fill in bulk."""

import re
from dataclasses import dataclass, field

import polars as pl

# Placeholders are private-use characters. Each stands for the content of one message.
_FIRST_CODE = 0xF0000
MAX_MESSAGES = 256
PLACEHOLDER = re.compile(f"([{chr(_FIRST_CODE)}-{chr(_FIRST_CODE + MAX_MESSAGES - 1)}])")

# These are the characters that `str.strip` removes, which differ from Unicode's whitespace.
WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


def placeholder(message: int) -> str:
    return chr(_FIRST_CODE + message)


@dataclass
class Frame:
    """The template's output for one sequence of roles, and the contents for which it holds."""

    text: str = ""
    """The rendered text, with placeholders where the contents go."""
    searched: set[str] = field(default_factory=set)
    """Texts that the template looked for in a content, or compared one with."""
    stripped: set[str] = field(default_factory=set)
    """Characters that the template would strip from a content's ends."""

    def fits(self, content: pl.Expr) -> pl.Expr:
        """Tell whether the template would treat this content exactly as it did a placeholder."""
        searched = sorted(filter(None, self.searched))
        # The template may have joined a content to other text, so a match could straddle its ends.
        starts = {text[n:] for text in searched for n in range(1, len(text))} | self.stripped
        ends = {text[:n] for text in searched for n in range(1, len(text))} | self.stripped
        longest = max((len(text.encode()) for text in searched), default=0)
        fits = content.str.len_bytes() > longest
        if searched:
            fits &= ~content.str.contains_any(searched)
        if starts:
            fits &= ~content.str.contains(f"^(?:{_any_of(starts)})")
            fits &= ~content.str.contains(f"(?:{_any_of(ends)})$")
        return fits

    def filled(self, contents: list[pl.Expr]) -> pl.Expr:
        return pl.concat_str(
            contents[ord(piece) - _FIRST_CODE] if PLACEHOLDER.fullmatch(piece) else pl.lit(piece)
            for piece in PLACEHOLDER.split(self.text)
        )


def _any_of(texts: set[str]) -> str:
    return "|".join(map(pl.escape_regex, sorted(texts)))
