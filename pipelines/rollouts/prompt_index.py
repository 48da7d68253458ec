"""Finding the rows that a decoded prompt came from, when its chat template is unknown.

A row is looked up by its last user message and its ground truth. A substring of the prompt is tried
only if it starts and ends like an indexed message, so a lookup's cost doesn't grow with the rows.
The hashes are Python's own, and are never stored.
"""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

Messages = list[dict[str, str | None] | None]

_ANCHOR_CHARS = 10
# Only the template's generation prompt follows the message, so its end is among the last few.
_MAX_ENDS = 32
_TURN_OPENS = re.compile(
    r"(?:user|human|instruction):?$|\[INST\]$|<[^<>]{2,}>$|^$", re.IGNORECASE | re.ASCII
)
_TURN_ENDS = re.compile(
    r"#*(?:assistant|model|response|gpt):?(?:$|<)|\[/INST\]|<[^<>]{2,}>|$", re.IGNORECASE | re.ASCII
)
_MARKER_CHARS = 40


@dataclass(frozen=True)
class Match:
    positions: tuple[int, ...]
    wrapper: int | None
    """A hash of the text around the message, which is an unfamiliar template or the rest of a
    longer question. It is None if the message fills a whole turn of a known template."""


def plain(text: str | None) -> str:
    """Remove what a template or a tokenizer may change: spacing, Unicode forms, image tags."""
    return "".join(unicodedata.normalize("NFKC", text or "").replace("<image>", "").split())


def turns(messages: Messages | None) -> list[str]:
    """Normalise the messages up to the last user message, and leave out system messages."""
    said = [message for message in messages or () if message and message["role"] != "system"]
    last = max((n for n, message in enumerate(said) if message["role"] == "user"), default=-1)
    return [plain(message["content"]) for message in said[: last + 1]]


class PromptIndex:
    def __init__(self, rows: Iterable[tuple[Messages | None, str | None]]) -> None:
        """`rows` gives each staged row's prompt and ground truth, in order."""
        self._openings: set[str] = set()
        self._endings: set[str] = set()
        self._system_endings: set[str] = set()
        keys = array("q")
        for messages, truth in rows:
            asked = "".join(turns(messages)[-1:])
            keys.append(hash((asked, plain(truth))))
            self._openings.add(asked[:_ANCHOR_CHARS])
            self._endings.add(asked[-_ANCHOR_CHARS:])
            if messages and (first := messages[0]) and first["role"] == "system":
                self._system_endings.add(plain(first["content"])[-_ANCHOR_CHARS:])
        self._widths = sorted({len(opening) for opening in self._openings} - {0})
        self._positions = np.argsort(keys, kind="stable")
        self._keys = np.asarray(keys)[self._positions]

    def find(self, prompt: str, ground_truth: str) -> Match | None:
        """A message that fills a turn is preferred, and then the longest."""
        text, truth = plain(prompt), plain(ground_truth)
        spans = list(self._spans(text))
        keys = np.array([hash((text[start:end], truth)) for start, end in spans], np.int64)
        firsts, lasts = self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
        found = [
            (self._fills_a_turn(text, *spans[n]), spans[n][1] - spans[n][0], n)
            for n in np.flatnonzero(firsts < lasts).tolist()
        ]
        if not found:
            return None
        is_whole, _, best = max(found)
        start, end = spans[best]
        positions = tuple(self._positions[firsts[best] : lasts[best]].tolist())
        return Match(positions, None if is_whole else hash((text[:start], text[end:])))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        ends = (
            end
            for end in range(len(text), 0, -1)
            for width in self._widths
            if text[end - width : end] in self._endings and width <= end
        )
        starts = {
            start
            for width in self._widths
            for start in range(len(text) - width + 1)
            if text[start : start + width] in self._openings
        }
        for end in islice(ends, _MAX_ENDS):
            yield from ((start, end) for start in sorted(starts) if start < end)

    def _fills_a_turn(self, text: str, start: int, end: int) -> bool:
        before = text[max(start - _MARKER_CHARS, 0) : start]
        # Some templates put nothing but special tokens between the system prompt and the user's.
        is_opened = _TURN_OPENS.search(before) or before[-_ANCHOR_CHARS:] in self._system_endings
        return bool(is_opened and _TURN_ENDS.match(text, end))
