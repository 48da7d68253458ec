"""Accepts a copy whose notation differs in ways that no list foresees, if its answer agrees.

Other notation adds or drops signs and numbers: a bullet, a table, an example. Another problem from
the same template replaces one, and that rules a copy out.
"""

import re
from collections import Counter

from rlprep.pipelines.likeness.answers import is_common
from rlprep.pipelines.likeness.edits import Edits
from rlprep.pipelines.likeness.problems import Problem
from rlprep.pipelines.likeness.words import as_digits, is_maths, is_number

# The shares of its tokens that a copy may reword, and that may be added or dropped mathematics.
_WITH_A_RARE_ANSWER = 0.4, 0.25
_WITH_A_COMMON_ANSWER = 0.2, 0.06
_WITHOUT_AN_ANSWER = 0.08, 0.06
# In a text of fewer tokens, every sign matters.
_MIN_TOKENS = 20
# These are as often layout as mathematics.
_LAYOUT = frozenset("*|^")
_VARIABLE = re.compile("[b-hj-rt-z]")


def is_borne_out(benchmark: Problem, row: Problem, found: Edits) -> bool:
    length = len(found.original)
    if length < _MIN_TOKENS or not benchmark.has_maths:
        return False
    if benchmark.answer and not benchmark.has_the_answer_of(row):
        return False
    if found.extends_a_formula or not benchmark.has_the_figures_of(row):
        return False
    found = found.with_replaced_ends()
    ours, theirs = (
        [as_digits(t) for t in e if is_maths(t)] for e in (found.removed, found.inserted)
    )
    lost, new = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    numbers = [list(filter(is_number, each)) for each in (ours, theirs)]
    is_replaced = bool(lost.keys() - _LAYOUT and new.keys() - _LAYOUT)
    if is_replaced or (all(numbers) and numbers[0] != numbers[1]):
        return False
    if any(map(is_number, new)) and any(map(_VARIABLE.fullmatch, found.removed)):
        return False  # It is a special case, with a number in place of a variable.
    changed = [token for token in (lost + new).elements() if token not in _LAYOUT]
    if changed in (["+"], ["-"]):  # Bullets come several at a time, so this one is a sign.
        return False
    words, maths = _WITH_A_RARE_ANSWER
    if is_common(benchmark.answer) or not benchmark.is_calculation or benchmark.options:
        moves_a_sign = not {"+", "-"}.isdisjoint(set(ours) & set(theirs))
        if moves_a_sign or not (_is_only_a_list(changed) and found.keeps_the_meaning):
            return False
        words, maths = _WITH_A_COMMON_ANSWER if benchmark.answer else _WITHOUT_AN_ANSWER
    return found.reworded() <= length * words and (lost + new).total() <= length * maths


def _is_only_a_list(tokens: list[str]) -> bool:
    """Tell whether these are no more than a list's bullets, or its numbers from 1 up."""
    numbering = [str(number + 1) for number in range(max(len(tokens), 2))]
    return tokens == numbering or set(tokens) <= {"-"}
