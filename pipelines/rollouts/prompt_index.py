"""Finding the rows that a decoded prompt came from, when its chat template is unknown.

A row is looked up by its last user message and its ground truth. A substring of the prompt is tried
only if it starts and ends like an indexed message, so a lookup's cost doesn't grow with the rows.
Prompts are sifted many at a time, and Python's own hash confirms a match. No hash is stored.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlprep.pipelines.rollouts.batches import in_batches
from rlprep.pipelines.rollouts.substrings import Hashes, Places, Sieve, Substrings

Messages = list[dict[str, str | None] | None]
Question = tuple[str, str]
"""A message or a whole prompt, and its ground truth."""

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
_ASCII_SPACES = bytes(code for code in range(128) if chr(code).isspace())
# The arrays for this much text fit in a processor's cache.
_CHARS_AT_ONCE = 1 << 16


class Match(NamedTuple):
    positions: tuple[int, ...]
    wrapper: int | None
    """A hash of the text around the message, which is an unfamiliar template or the rest of a
    longer question. It is None if the message fills a whole turn of a known template."""


def plain(text: str | None) -> str:
    """Remove what a template or a tokenizer may change: spacing, Unicode forms, image tags."""
    text = unicodedata.normalize("NFKC", text or "").replace("<image>", "")
    if text.isascii():  # This gives the same, several times faster.
        return text.encode().translate(None, _ASCII_SPACES).decode()
    return "".join(text.split())


def turns(messages: Messages | None) -> list[str]:
    """Normalise the messages up to the last user message, and leave out system messages."""
    said = [message for message in messages or () if message and message["role"] != "system"]
    while said and said[-1]["role"] != "user":
        said.pop()
    return [plain(message["content"]) for message in said]


class PromptIndex:
    def __init__(self, rows: Iterable[tuple[Messages | None, str | None]]) -> None:
        """`rows` gives each staged row's prompt and ground truth, in order."""
        self._system_endings: set[str] = set()
        self._widths: set[int] = set()
        batches = map(self._hashes, _batches(self._questions(rows)))
        hashes = np.concatenate([np.empty((4, 0), np.uint64), *batches], axis=1)
        keys, messages, openings, endings = hashes
        self._positions = np.argsort(keys, kind="stable")
        self._keys, self._endings = keys[self._positions], np.unique(endings)
        self._message_sieve, self._ending_sieve = Sieve(messages), Sieve(self._endings)
        self._opening_sieve = Sieve(np.unique(openings))

    def find(self, prompts: Iterable[Question]) -> Iterator[Match | None]:
        """Give each prompt's match. A message that fills a turn is preferred, then the longest."""
        for batch in _batches((plain(prompt), plain(truth)) for prompt, truth in prompts):
            best: dict[int, tuple[bool, int, int, int, int]] = {}
            for n, start, end, first, last in self._messages_in(batch) if self._widths else ():
                rank = self._fills_a_turn(batch[n][0], start, end), end - start, -start, first, last
                best[n] = max(best.get(n, rank), rank)
            for n, (text, _) in enumerate(batch):
                if n not in best:
                    yield None
                    continue
                is_whole, length, negated, first, last = best[n]
                wrapper = None if is_whole else hash((text[:-negated], text[length - negated :]))
                yield Match(tuple(self._positions[first:last].tolist()), wrapper)

    def _questions(self, rows: Iterable[tuple[Messages | None, str | None]]) -> Iterator[Question]:
        for messages, truth in rows:
            if messages and (first := messages[0]) and first["role"] == "system":
                self._system_endings.add(plain(first["content"])[-_ANCHOR_CHARS:])
            yield "".join(turns(messages)[-1:]), plain(truth)

    def _hashes(self, questions: list[Question]) -> Hashes:
        texts = Substrings([text for text, _ in questions])
        starts, ends = texts.starts, texts.ends
        widths = np.minimum(ends - starts, _ANCHOR_CHARS)
        self._widths |= set(widths.tolist()) - {0}
        messages = texts.between(starts, ends) + _hashed(truth for _, truth in questions)
        anchors = texts.between(starts, starts + widths), texts.between(ends - widths, ends)
        return np.stack([_hashed(questions), messages, *anchors])

    def _messages_in(self, prompts: list[Question]) -> Iterator[list[int]]:
        """Each is its prompt's number, its start and end, and the range of its rows in the keys."""
        texts = Substrings([text for text, _ in prompts])
        owners, starts, ends = self._spans(texts)
        truths = _hashed(truth for _, truth in prompts)
        likely = self._message_sieve.passing(texts.between(starts, ends) + truths[owners])
        owners = owners[likely]
        offsets = texts.starts[owners]
        spans = np.stack([owners, starts[likely] - offsets, ends[likely] - offsets])
        keys = _hashed(
            (prompts[n][0][start:end], prompts[n][1])
            for n, start, end in zip(*spans.tolist(), strict=True)
        )
        firsts, lasts = self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right")
        yield from np.vstack([spans, firsts, lasts]).T[firsts < lasts].tolist()

    def _spans(self, texts: Substrings) -> tuple[Places, Places, Places]:
        """The substrings worth trying: the number of each one's text, its start and its end."""
        all_starts, all_ends = [], []
        for width in self._widths:
            hashes = texts.windows(width)
            all_starts.append(self._opening_sieve.passing(hashes))
            places = self._ending_sieve.passing(hashes)
            nearest = self._endings.take(self._endings.searchsorted(hashes[places]), mode="clip")
            places = places[nearest == hashes[places]]
            is_inside = places + width <= texts.ends[texts.ends.searchsorted(places, "right")]
            all_ends.append(places[is_inside] + width)
        starts, ends = np.sort(np.concatenate(all_starts)), np.sort(np.concatenate(all_ends))
        owners = texts.ends.searchsorted(ends)
        is_late = owners.searchsorted(owners, "right") - np.arange(len(ends)) <= _MAX_ENDS
        owners, ends = owners[is_late], ends[is_late]
        # Each end is paired with every start that lies before it in its own text.
        lasts = starts.searchsorted(ends)
        counts = lasts - starts.searchsorted(texts.starts[owners])
        paired = np.arange(counts.sum()) + (lasts - counts.cumsum()).repeat(counts)
        return owners.repeat(counts), starts[paired], ends.repeat(counts)

    def _fills_a_turn(self, text: str, start: int, end: int) -> bool:
        before = text[max(start - _MARKER_CHARS, 0) : start]
        # Some templates put nothing but special tokens between the system prompt and the user's.
        is_opened = _opens_a_turn(before) or before[-_ANCHOR_CHARS:] in self._system_endings
        return bool(is_opened and _TURN_ENDS.match(text, end))


_opens_a_turn = lru_cache(256)(_TURN_OPENS.search)


def _hashed(values: Iterable[object]) -> Hashes:
    return np.fromiter(map(hash, values), np.int64).view(np.uint64)


def _batches(questions: Iterable[Question]) -> Iterator[list[Question]]:
    return in_batches(questions, lambda question: len(question[0]) + 1, _CHARS_AT_ONCE)
