"""Whether two rows with the same answer are one problem. In doubt, they are two."""

from pipelines.likeness.edits import edits, is_respaced, is_typo
from pipelines.likeness.problems import Problem
from pipelines.likeness.words import is_maths, is_number

# As shares of the shorter problem's tokens: what may differ within it, and with what surrounds it.
_REWORDED = 0.15
_REWORDED_WITH_ENDS = 0.4


def is_near_duplicate(first: Problem, second: Problem) -> bool:
    if not first.shows_the_same_as(second) or first.hinges_on_other_options(second):
        return False
    if is_respaced(first.words, second.words):
        return bool(first.words)
    # With the same numbers and result, other names or things make no other calculation. Anywhere
    # else, one word may be all that the problem is about.
    if first.has_maths and any(map(str.isdigit, first.answer)):
        return _is_reworded(first, second)
    return len(first.content) == len(second.content) > 0 and all(
        map(_is_the_same_word, first.content, second.content)
    )


def _is_reworded(first: Problem, second: Problem) -> bool:
    if list(filter(is_number, first.words)) != list(filter(is_number, second.words)):
        return False
    found = edits(*sorted((first.tokens, second.tokens), key=len))
    length = len(found.original)
    return (
        not found.changes_the_maths
        and not found.changes_a_pivot
        and not found.changes_a_negation
        and not any(map(is_maths, found.before + found.after))
        and found.reworded() <= length * _REWORDED
        and found.reworded(with_ends=True) <= length * _REWORDED_WITH_ENDS
    )


def _is_the_same_word(word: str, other: str) -> bool:
    """Letters may be swapped or doubled. Another letter makes `Zambia` of `Gambia`."""
    if word == other:
        return True
    is_substituted = len(word) == len(other) and sorted(word) != sorted(other)
    return set(word) == set(other) and not is_substituted and is_typo(word, other)
