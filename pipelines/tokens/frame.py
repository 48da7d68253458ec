"""What a chat template puts around the messages, so that polars can fill in a batch at once."""

import re
from dataclasses import dataclass, field

import polars as pl

# Private-use characters. Each stands for the content of one message.
_FIRST_MARK = 0xF0000
MOST_MESSAGES = 256
MARK = re.compile(f"([{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + MOST_MESSAGES - 1)}])")

# Those of `str.strip`, which are not quite Unicode's.
WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


def mark(message: int) -> str:
    return chr(_FIRST_MARK + message)


@dataclass
class Frame:
    """The template's output for one sequence of roles, and the contents for which it holds."""

    text: str = ""
    """With marks in place of the contents."""
    sought: set[str] = field(default_factory=set)
    """Texts that the template looked for in a content, or compared one with."""
    stripped: set[str] = field(default_factory=set)
    """Characters that it would take off a content's ends."""

    def fits(self, content: pl.Expr) -> pl.Expr:
        """Whether the template can't tell this content from a mark."""
        sought = sorted(filter(None, self.sought))
        # The template may have joined a content to other text, so a match could straddle its ends.
        starts = {text[n:] for text in sought for n in range(1, len(text))} | self.stripped
        ends = {text[:n] for text in sought for n in range(1, len(text))} | self.stripped
        longest = max((len(text.encode()) for text in sought), default=0)
        fits = content.str.len_bytes() > longest
        if sought:
            fits &= ~content.str.contains_any(sought)
        if starts:
            fits &= ~content.str.contains(f"^(?:{_any_of(starts)})")
            fits &= ~content.str.contains(f"(?:{_any_of(ends)})$")
        return fits

    def filled(self, contents: list[pl.Expr]) -> pl.Expr:
        return pl.concat_str(
            contents[ord(piece) - _FIRST_MARK] if MARK.fullmatch(piece) else pl.lit(piece)
            for piece in MARK.split(self.text)
        )


def _any_of(texts: set[str]) -> str:
    return "|".join(map(pl.escape_regex, sorted(texts)))
