"""Decides whether a row is a copy of a benchmark's problem, or only looks like it."""

from enum import Enum, auto

from rlprep.pipelines.likeness.edits import MIN_KEPT_SHARE, Edits, edits
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS
from rlprep.pipelines.likeness.overlap import is_borne_out
from rlprep.pipelines.likeness.problems import Problem
from rlprep.pipelines.likeness.words import is_content, is_maths

# The share of its tokens that a copy may reword. It is higher where more other evidence agrees.
_WITH_MATHS_AND_ANSWER = 0.35
_WITH_MATHS_OR_ANSWER = 0.15
_WITH_WORDS_ALONE = 0.04
# This limit is a token count, since a share of a long passage could hold a whole new question.
_MAX_WITH_ANOTHER_ANSWER = 4
# A look-alike differs in no more than this share of its tokens, numbers included.
_LOOK_ALIKE = 0.4

# A text with fewer content words, such as `Simplify 3x + 2x`, may be part of many problems.
_SHORT = 10
# A text with fewer still, such as `Find the 5th term`, is incomplete even if it has a number.
_INCOMPLETE = 4
# With fewer tokens than this, a question leaves much of its meaning to its options.
_SHORT_STEM = 24
# This many other words may share a short problem's sentence, as in `Quick contest question`.
_LEAD_IN = 4
_OPTIONS_START = frozenset(("a", "options", "choices"))
# `-` and `*` are left out, because they are as often dashes and bullets.
_FORMULA = frozenset((*"+/=<>^", "frac", "sqrt"))


class Likeness(Enum):
    COPY = auto()
    LOOK_ALIKE = auto()


def likeness(benchmark: Problem, row: Problem, limit: int = MAX_COMPARED_CHARS) -> Likeness | None:
    """Classify the row. A copy may have added text, edits or a new answer, but no new numbers."""
    if benchmark.images != row.images or _is_another_choice(benchmark, row):
        return None
    found = edits(benchmark.tokens, row.tokens, limit)
    if len(benchmark.content) < _SHORT and _is_part_of_another(benchmark, row, found):
        return None
    if _is_copy(benchmark, row, found) or is_borne_out(benchmark, row, found):
        return Likeness.COPY
    is_alike = found.reworded(with_ends=True) <= len(found.original) * _LOOK_ALIKE
    return Likeness.LOOK_ALIKE if is_alike and found.kept_share >= MIN_KEPT_SHARE else None


def _is_copy(benchmark: Problem, row: Problem, found: Edits) -> bool:
    if found.changes_the_maths or not benchmark.has_the_figures_of(row):
        return False
    if not benchmark.has_the_answer_of(row):
        return _is_copy_with_another_answer(benchmark, row, found)
    length = len(found.original)
    if benchmark.is_calculation:
        return found.reworded() <= max(length * _WITH_MATHS_AND_ANSWER, 1)
    allowed = max(length * _WITH_MATHS_OR_ANSWER, benchmark.has_maths)
    return found.keeps_the_meaning and found.reworded() <= allowed


def _is_copy_with_another_answer(benchmark: Problem, row: Problem, found: Edits) -> bool:
    """Apply stricter limits, because any edit may be the reason why the answer differs."""
    found = found.with_replaced_ends()
    if not found.keeps_the_meaning or _adds_a_given(found) or _is_regrouped(benchmark, row):
        return False
    if benchmark.options and row.options:
        return not (found.reworded() or found.typos or any(map(is_content, found.trailing)))
    if benchmark.has_maths:
        changed, allowed = found.reworded(), max(len(found.original) * _WITH_MATHS_OR_ANSWER, 1)
    else:  # Typos count as changes here, because `Iraq` may not be a typo for `Iran`.
        changed, allowed = found.reworded() + found.typos, len(found.original) * _WITH_WORDS_ALONE
    return changed <= min(allowed, _MAX_WITH_ANOTHER_ANSWER)


def _adds_a_given(found: Edits) -> bool:
    """Tell whether a formula precedes the problem. Unlike a preamble, that adds a given."""
    return not _FORMULA.isdisjoint(found.before)


def _is_another_choice(benchmark: Problem, row: Problem) -> bool:
    """Tell whether a short verbal multiple-choice question has other options in the row."""
    if not benchmark.options or benchmark.has_maths or len(benchmark.tokens) >= _SHORT_STEM:
        return False
    # Without options of its own, the row may have the benchmark's written out in its text.
    text = "".join(row.words).replace("".join(benchmark.words), "", 1)
    is_offered = benchmark.has_the_answer_of(row) or (not row.options and benchmark.answer in text)
    is_offered |= not benchmark.answer and benchmark.options == row.options
    return not is_offered or benchmark.differs_by_options(row)


def _is_part_of_another(benchmark: Problem, row: Problem, found: Edits) -> bool:
    """Tell whether a short problem is only a step or a clause of a longer one in the row."""
    lead_in, trailing = found.lead_in, found.trailing
    if trailing and trailing[0] in _OPTIONS_START:
        trailing = []
    if _adds_a_given(found) or any(map(is_maths, trailing)):
        return True
    if found.reworded() and sum(map(is_content, lead_in + trailing)) > _LEAD_IN:
        return True
    is_wrapped = any(map(is_content, found.before + found.after))
    return is_wrapped and not (benchmark.has_the_answer_of(row) or _is_complete(benchmark, row))


def _is_complete(benchmark: Problem, row: Problem) -> bool:
    """Tell whether a short problem is self-contained, which `Find the area` is not."""
    if benchmark.has_maths:
        return True
    if benchmark.drawing is not None:
        return benchmark.drawing == row.drawing
    return any(map(is_maths, benchmark.tokens)) and len(benchmark.content) >= _INCOMPLETE


def _is_regrouped(benchmark: Problem, row: Problem) -> bool:
    """Tell whether only brackets differ, as in `(2 + 3) * 4` and `2 + 3 * 4`."""
    ours, theirs = _depths(benchmark.text), _depths(row.text)
    return len(ours) == len(theirs) and ours != theirs


def _depths(text: str) -> list[int]:
    """Return the number of open brackets at each operator."""
    depth, depths = 0, []
    for character in text:
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
        if character in "+-*/":
            depths.append(depth)
    return depths
