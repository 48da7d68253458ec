"""Decides whether two rows with the same answer are one problem. If unsure, it keeps them apart."""

from itertools import dropwhile

from rlprep.pipelines.likeness.edits import Edits, edits, first_sentence, is_respaced, is_typo
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS
from rlprep.pipelines.likeness.problems import Problem
from rlprep.pipelines.likeness.words import PUNCTUATION, is_content, is_maths

# The share of the shorter problem's tokens that may differ, without and with surrounding text.
_REWORDED = 0.15
_REWORDED_WITH_ENDS = 0.4
# The number of words that may differ in the last sentence.
_REWORDED_IN_QUESTION = 2


def is_near_duplicate(first: Problem, second: Problem, limit: int = MAX_COMPARED_CHARS) -> bool:
    """`screen.may_repeat` must let through every pair that this accepts."""
    if not first.has_the_figures_of(second) or first.differs_by_options(second):
        return False
    if is_respaced(first.words, second.words):
        return bool(first.words)
    if first.is_calculation:
        return _is_reworded(first, second, limit)
    ours, theirs = first.content, second.content
    return len(ours) == len(theirs) > 0 and all(
        _is_mistyped(word, other) for word, other in zip(ours, theirs, strict=True) if word != other
    )


def _is_reworded(first: Problem, second: Problem, limit: int) -> bool:
    if first.numbers != second.numbers:
        return False
    shorter, longer = sorted((first.tokens, second.tokens), key=len)
    found = edits(shorter, longer, limit)
    length = len(found.original)
    return (
        not found.changes_the_maths
        and not found.changes_a_keyword
        and not found.changes_a_negation
        and not any(map(is_maths, found.before + found.after))
        and found.reworded() <= length * _REWORDED
        and found.reworded(with_ends=True) <= length * _REWORDED_WITH_ENDS
        and not _asks_for_something_else(shorter, longer, found)
    )


def _asks_for_something_else(ours: list[str], theirs: list[str], found: Edits) -> bool:
    """Tell whether the same passage ends in another question, whose answer agrees by chance.

    A renamed thing is gone from the whole text, whereas one that is no longer asked for remains.
    """
    last = first_sentence(dropwhile(PUNCTUATION.__contains__, ours[::-1]))
    asked = set(filter(is_content, last))
    lost = set(filter(is_content, found.removed)).difference(found.inserted)
    new = set(filter(is_content, found.inserted + found.trailing)).difference(found.removed)
    if not (new and lost <= asked and len(lost) > len(asked) * _REWORDED):
        return False
    return len(lost) > _REWORDED_IN_QUESTION or not lost.isdisjoint(theirs)


def _is_mistyped(word: str, other: str) -> bool:
    """Allow swapped or doubled letters, but no other letter: `Zambia` is not `Gambia`."""
    is_substituted = len(word) == len(other) and sorted(word) != sorted(other)
    return set(word) == set(other) and not is_substituted and is_typo(word, other)
