"""Computes the token-level differences between two problems."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, takewhile

from rapidfuzz.distance import OSA, Indel, LCSseq, Opcode, Postfix, Prefix

from rlprep.pipelines.likeness.limit import check_lengths
from rlprep.pipelines.likeness.words import (
    NEGATING_PREFIXES,
    NEGATIONS,
    OPERATORS,
    PUNCTUATION,
    is_content,
    is_keyword,
    is_maths,
    is_number,
    keywords,
)

MIN_KEPT_SHARE = 0.5
# Among shorter words, one letter too often makes another word.
_TYPO_LETTERS = 4
# Typo matching is quadratic, so a rewritten passage of more words than this isn't searched.
_MAX_TYPO_WORDS = 8


@dataclass(frozen=True)
class Edits:
    """The edits that turn an original into another text, except punctuation, spacing and typos."""

    original: list[str]
    removed: list[str]
    inserted: list[str]
    typos: int
    """How many words have one letter replaced by another, which may also make another word."""
    before: list[str]
    """The other text's tokens before the original begins, punctuation included."""
    after: list[str]
    lost_its_start: bool
    lost_its_end: bool

    @property
    def lead_in(self) -> list[str]:
        """The tokens before the original that share its first sentence, in reverse order."""
        return first_sentence(self.before[::-1])

    @property
    def trailing(self) -> list[str]:
        return first_sentence(self.after)

    def with_replaced_ends(self) -> "Edits":
        """Count as inserted the tokens that replace the original's missing start or end."""
        ends = self.lead_in * self.lost_its_start + self.trailing * self.lost_its_end
        return replace(self, inserted=self.inserted + ends)

    @property
    def kept_share(self) -> float:
        return 1 - len(self.removed) / max(len(self.original), 1)

    @property
    def changes_the_maths(self) -> bool:
        """Whether a number or an operator differs, or a formula extends beyond the original's."""
        return any(map(is_maths, self.removed + self.inserted)) or self.extends_a_formula

    @property
    def extends_a_formula(self) -> bool:
        ends = (self.original[:2], self.before[-1:]), (self.original[:-3:-1], self.after[:1])
        return any(_extends_formula(*end) for end in ends)

    @property
    def keeps_the_meaning(self) -> bool:
        is_changed = self.changes_a_keyword or self.changes_a_negation
        return not is_changed and self.kept_share >= MIN_KEPT_SHARE

    @property
    def changes_a_keyword(self) -> bool:
        """Whether a keyword changed, as from `largest` to `smallest`. Moving one is no change."""
        return keywords(self.removed) != keywords(self.inserted)

    @property
    def changes_a_negation(self) -> bool:
        """Whether a negation was added, removed or moved, or `equal` became `unequal`."""
        changed = {*self.removed, *self.inserted}
        opposites = {prefix + word for word in changed for prefix in NEGATING_PREFIXES}
        return not changed.isdisjoint(NEGATIONS | opposites)

    def reworded(self, *, with_ends: bool = False) -> int:
        """Count the tokens that were changed, dropped or added, ignoring stop words."""
        inserted = self.inserted + (self.before + self.after if with_ends else [])
        lost, new = _surplus(self.removed, inserted), _surplus(inserted, self.removed)
        return max(sum(map(is_content, lost)), sum(map(is_content, new)))


def edits(original: Sequence[str], other: Sequence[str], limit: int) -> Edits:
    """Find the edits. A verbatim copy takes linear time, so `limit` applies only to others."""
    ours = [token for token in original if token not in PUNCTUATION]
    places = [place for place, token in enumerate(other) if token not in PUNCTUATION]
    theirs = [other[place] for place in places]
    removed: list[str] = []
    inserted: list[str] = []
    typos = 0
    verbatim = _verbatim(ours, theirs)
    if not verbatim:
        check_lengths(ours, theirs, limit)
    start, stop = verbatim or _window(ours, theirs)
    if not verbatim:
        for lost, new in _differences(ours, theirs[start:stop]):
            if not is_respaced(lost, new):
                typos += sum(
                    set(a) != set(b) and len(a) == len(b) for a, b in _take_typos(lost, new)
                )
                removed += lost
                inserted += new
    first, last = (places[start], places[stop - 1] + 1) if stop > start else (0, 0)
    return Edits(
        ours,
        removed,
        inserted,
        typos,
        before=list(other[:first]),
        after=list(other[last:]),
        lost_its_start=bool(removed) and removed[0] == ours[0],
        lost_its_end=bool(removed) and removed[-1] == ours[-1],
    )


def is_respaced(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Tell whether only spacing differs. `tri angle` is `triangle`, but `1 23` is not `12 3`."""
    if "".join(ours) != "".join(theirs):
        return False
    return list(filter(is_number, ours)) == list(filter(is_number, theirs))


def is_typo(word: str, other: str) -> bool:
    """Tell whether the words are one edit apart, unless both matter, like `eight` and `eighty`."""
    letters = max(len(word), len(other))
    return (
        letters >= _TYPO_LETTERS
        and (word + other).isalpha()
        # The distance takes quadratic time in what lies between the common start and end.
        and letters - Prefix.similarity(word, other) - Postfix.similarity(word, other) <= 2
        and OSA.distance(word, other) == 1
        and not all(is_maths(each) or is_keyword(each) for each in (word, other))
    )


def _verbatim(ours: list[str], theirs: list[str]) -> tuple[int, int] | None:
    """Return the bounds of the slice of `theirs` that equals `ours` but for spacing, if any."""
    text = "".join(ours)
    offset = "".join(theirs).find(text)
    if offset < 0:
        return None
    bounds = [0, *accumulate(map(len, theirs))]
    start, stop = bisect_left(bounds, offset), bisect_left(bounds, offset + len(text))
    return (start, stop) if is_respaced(ours, theirs[start:stop]) else None


def _window(ours: list[str], theirs: list[str]) -> tuple[int, int]:
    """Return the bounds of the slice of `theirs` that matches `ours`, without preamble or options.

    It is the shortest slice with as long a common subsequence as the whole has, less any stray
    match at its ends, such as a lone common word that lies far from the rest.
    """
    most = LCSseq.similarity(ours, theirs)
    if not most:
        return 0, 0

    def keeps_it_all(start: int, stop: int) -> bool:
        return LCSseq.similarity(ours, theirs[start:stop], score_cutoff=most) == most

    stop = bisect_left(range(len(theirs) + 1), True, most, key=lambda n: keeps_it_all(0, n))
    start = bisect_left(range(stop - most + 1), True, key=lambda n: not keeps_it_all(n, stop)) - 1
    blocks = [block for block in Indel.opcodes(ours, theirs[start:stop]) if block.tag == "equal"]
    for end, inner in (0, 1), (-1, -2):
        while len(blocks) > 1 and _is_stray(blocks[end], blocks[inner], ours):
            blocks.pop(end)
    start, stop = start + blocks[0].dest_start, start + blocks[-1].dest_end
    # A mistyped first or last word matches nothing, yet belongs inside.
    if blocks[0].src_start and start and is_typo(ours[blocks[0].src_start - 1], theirs[start - 1]):
        start -= 1
    last = blocks[-1].src_end
    if last < len(ours) and stop < len(theirs) and is_typo(ours[last], theirs[stop]):
        stop += 1
    return start, stop


def _is_stray(block: Opcode, inner: Opcode, ours: list[str]) -> bool:
    words = ours[block.src_start : block.src_end]
    gap = max(block.dest_start - inner.dest_end, inner.dest_start - block.dest_end)
    return gap > 2 * len(words) + 1 and not any(map(is_maths, words))


def _differences(ours: list[str], theirs: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each pair of differing slices that lies between two matching ones."""
    for is_equal, group in groupby(Indel.opcodes(ours, theirs), lambda step: step.tag == "equal"):
        if not is_equal:
            steps = list(group)
            first, last = steps[0], steps[-1]
            yield ours[first.src_start : last.src_end], theirs[first.dest_start : last.dest_end]


def _take_typos(lost: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    if len(lost) > _MAX_TYPO_WORDS:
        return
    for word in tuple(lost):
        if typo := next((other for other in new if is_typo(word, other)), None):
            lost.remove(word)
            new.remove(typo)
            yield word, typo


def first_sentence(tokens: Iterable[str]) -> list[str]:
    return list(takewhile(lambda token: token not in PUNCTUATION, tokens))


def _surplus(tokens: list[str], others: list[str]) -> list[str]:
    if set(tokens).isdisjoint(others):
        return tokens
    return list((Counter(tokens) - Counter(others)).elements())


def _extends_formula(end: list[str], neighbour: list[str]) -> bool:
    """Tell whether an operator extends a formula. Beside prose, it is only a dash or a bullet."""
    if not end or OPERATORS.isdisjoint(neighbour):
        return False
    is_variable = len(end[0]) == 1 and end[0].isascii() and any(map(is_maths, end[1:]))
    return is_maths(end[0]) or is_variable
