"""How one problem's tokens differ from another's, and whether that makes it another problem."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import OSA, Indel, LCSseq, Opcode

_STOPS = frozenset(".?:")
_MATHS = re.compile(
    r"[0-9].*|[-+*/=<>^|%]|frac|sqrt|binom|pi|infty|ne|log|ln|lim|a?(?:rc)?(?:sin|cos|tan|cot|sec|csc)"
    r"|[lr](?:floor|ceil)|zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half|twice|double|triple"
    r"|third|fourth|fifth|quarter|[零两二三四五六七八九十百千万半]"
)
_PIVOTAL = re.compile(
    r"not|no|never|cannot|except|least|most|max\w*|min\w*|largest|smallest|greatest|more|less|fewer"
    r"|greater|larger|smaller|odd|even|sum|product|difference|quotient|remainder|area|perimeter"
    r"|volume|radius|diameter|circumference|positive|negative|nonnegative|prime|composite|distinct"
    r"|mean|median|mode|before|after|first|second|last|true|false|incorrect|increase\w*|decrease\w*"
    r"|without|inside|outside|x|y|z|[不大小奇偶和差积正负]"
)
_FILLERS = re.compile(
    r"an?|the|of|to|in|is|are|be|s|that|this|its?|then|so|and|if|let|given|suppose|please|kindly"
    r"|what|find|compute|calculate|determine|evaluate|solve|work|out|value|following|problem|question"
    r"|answer|tell|me|us|you|can|do|does|will|would|now|here|step|by|[.?:!的了是请问求题目]"
)


@dataclass(frozen=True)
class Edits:
    """What turns an original into another text. The ends of sentences don't count."""

    length: int
    """Of the original."""
    removed: list[str]
    inserted: list[str]
    before: list[str]
    """What the other text has before the original begins, with its stops."""
    after: list[str]

    @property
    def kept_share(self) -> float:
        return 1 - len(self.removed) / max(self.length, 1)

    @property
    def changes_the_maths(self) -> bool:
        """A number or an operator differs, or a formula runs on beyond the original's."""
        touching = self.before[-1:] + self.after[:1]
        return any(map(is_maths, self.removed + self.inserted)) or any(
            token in "+-*/=<>^" for token in touching
        )

    @property
    def changes_a_pivot(self) -> bool:
        """As from `largest` to `smallest`. A word that only moved is no change."""
        return any(map(_PIVOTAL.fullmatch, _unmatched(self.removed, self.inserted)))

    def reworded(self, *, with_ends: bool = False) -> int:
        """How many words differ, not counting fillers and typing errors."""
        inserted = self.inserted + (self.before + self.after if with_ends else [])
        gone, new = (
            [
                word
                for word in (Counter(one) - Counter(other)).elements()
                if not _FILLERS.fullmatch(word)
            ]
            for one, other in ((self.removed, inserted), (inserted, self.removed))
        )
        typos = sum(any(_is_typo(word, other) for other in new) for word in gone[:20])
        return max(max(len(gone), len(new)) - typos, 0)


def is_maths(token: str) -> bool:
    return _MATHS.fullmatch(token) is not None


def edits(original: Sequence[str], other: Sequence[str]) -> Edits:
    ours = [token for token in original if token not in _STOPS]
    places = [place for place, token in enumerate(other) if token not in _STOPS]
    theirs = [other[place] for place in places]
    start, stop = _window(ours, theirs)
    removed: list[str] = []
    inserted: list[str] = []
    for gone, new in _differences(ours, theirs[start:stop]):
        if "".join(gone) != "".join(new) or any(token[0].isdigit() for token in gone):  # Respaced.
            removed += gone
            inserted += new
    first, last = (places[start], places[stop - 1] + 1) if stop > start else (0, 0)
    return Edits(len(ours), removed, inserted, list(other[:first]), list(other[last:]))


def _window(ours: list[str], theirs: list[str]) -> tuple[int, int]:
    """The stretch of theirs that stands for ours, so that a preamble or options stay outside it.

    It is the shortest that keeps as much of ours as the whole does, less any stray match at its
    ends: a lone common word that lies far from the rest.
    """
    most = LCSseq.similarity(ours, theirs)
    places = range(len(theirs) + 1)
    stop = bisect_left(places, True, key=lambda n: LCSseq.similarity(ours, theirs[:n]) == most)
    start = (
        bisect_left(places, True, key=lambda n: LCSseq.similarity(ours, theirs[n:stop]) < most) - 1
    )
    blocks = [b for b in Indel.opcodes(ours, theirs[start:stop]) if b.tag == "equal"]
    for end, inner in (0, 1), (-1, -2):
        while len(blocks) > 1 and _is_stray(blocks[end], blocks[inner], ours):
            blocks.pop(end)
    return (start + blocks[0].dest_start, start + blocks[-1].dest_end) if blocks else (0, 0)


def _is_stray(block: Opcode, inner: Opcode, ours: list[str]) -> bool:
    words = ours[block.src_start : block.src_end]
    gap = max(block.dest_start - inner.dest_end, inner.dest_start - block.dest_end)
    return gap > 2 * len(words) + 1 and not any(map(is_maths, words))


def _differences(ours: list[str], theirs: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """What each has between two stretches that both have."""
    for is_equal, run in groupby(Indel.opcodes(ours, theirs), lambda step: step.tag == "equal"):
        if not is_equal:
            steps = list(run)
            first, last = steps[0], steps[-1]
            yield ours[first.src_start : last.src_end], theirs[first.dest_start : last.dest_end]


def _unmatched(ours: list[str], theirs: list[str]) -> list[str]:
    one, other = Counter(ours), Counter(theirs)
    return [*(one - other), *(other - one)]


def _is_typo(word: str, other: str) -> bool:
    return len(word) > 4 and OSA.distance(word, other) == 1
