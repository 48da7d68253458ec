"""Whether a row is a copy of a benchmark's problem, or only looks like it."""

from enum import Enum, auto

from rlprep.pipelines.likeness.edits import Edits, edits
from rlprep.pipelines.likeness.problems import Problem
from rlprep.pipelines.likeness.words import is_content, is_maths

# How much of a problem a copy may reword, as a share of its tokens. The more else agrees, the more.
_WITH_MATHS_AND_ANSWER = 0.35
_WITH_MATHS_OR_ANSWER = 0.15
_WITH_WORDS_ALONE = 0.04
# In tokens, since a long passage leaves room for a whole other question about it.
_MOST_WITH_ANOTHER_ANSWER = 4
_LEAST_KEPT_SHARE = 0.5
# A look-alike differs in no more than this share of its tokens, numbers included.
_LOOK_ALIKE = 0.4

# With less content than this, as in `Simplify 3x + 2x`, a text may be part of many problems.
_SHORT = 10
# With less than this, as in `Find the 5th term`, even a number doesn't make it a whole problem.
_BARE = 4
# With fewer tokens than this, a question leaves much of its meaning to its options.
_SHORT_STEM = 24
# The words that may share a short problem's sentence, as in `Quick contest question`.
_LEAD_IN = 4
_OPTIONS_START = frozenset(("a", "options", "choices"))
# Not `-` or `*`, which are as often dashes and bullets.
_FORMULA = frozenset((*"+/=<>^", "frac", "sqrt"))


class Likeness(Enum):
    COPY = auto()
    LOOK_ALIKE = auto()


def likeness(benchmark: Problem, row: Problem) -> Likeness | None:
    """A copy may be wrapped, lightly edited or given another answer, but not other numbers."""
    if benchmark.images != row.images or _is_another_choice(benchmark, row):
        return None
    found = edits(benchmark.tokens, row.tokens)
    if len(benchmark.content) < _SHORT and _is_part_of_another(benchmark, row, found):
        return None
    if _is_copy(benchmark, row, found):
        return Likeness.COPY
    is_alike = found.reworded(with_ends=True) <= len(found.original) * _LOOK_ALIKE
    return Likeness.LOOK_ALIKE if is_alike and found.kept_share >= _LEAST_KEPT_SHARE else None


def _is_copy(benchmark: Problem, row: Problem, found: Edits) -> bool:
    if found.changes_the_maths or not benchmark.shows_the_same_as(row):
        return False
    if not benchmark.has_the_answer_of(row):
        return _is_copy_with_another_answer(benchmark, row, found)
    length = len(found.original)
    if benchmark.is_calculation:
        return found.reworded() <= max(length * _WITH_MATHS_AND_ANSWER, 1)
    allowed = max(length * _WITH_MATHS_OR_ANSWER, benchmark.has_maths)
    return _keeps_the_meaning(found) and found.reworded() <= allowed


def _is_copy_with_another_answer(benchmark: Problem, row: Problem, found: Edits) -> bool:
    """Its answer may have been rewritten, but any edit may also be why the answer differs."""
    found = found.with_replaced_ends()
    if not _keeps_the_meaning(found) or _is_set_up(found) or _is_regrouped(benchmark, row):
        return False
    if benchmark.options and row.options:
        return not (found.reworded() or found.typos or any(map(is_content, found.run_on)))
    if benchmark.has_maths:
        changed, allowed = found.reworded(), max(len(found.original) * _WITH_MATHS_OR_ANSWER, 1)
    else:  # `Iraq` may be no slip for `Iran`.
        changed, allowed = found.reworded() + found.typos, len(found.original) * _WITH_WORDS_ALONE
    return changed <= min(allowed, _MOST_WITH_ANOTHER_ANSWER)


def _keeps_the_meaning(found: Edits) -> bool:
    is_turned = found.changes_a_pivot or found.changes_a_negation
    return not is_turned and found.kept_share >= _LEAST_KEPT_SHARE


def _is_set_up(found: Edits) -> bool:
    """A formula before the problem is a further given. A preamble has plain numbers at most."""
    return not _FORMULA.isdisjoint(found.before)


def _is_another_choice(benchmark: Problem, row: Problem) -> bool:
    """A short question in words is the same problem only if the row has its right option."""
    if not benchmark.options or benchmark.has_maths or len(benchmark.tokens) >= _SHORT_STEM:
        return False
    # Without options of its own, the row may have the benchmark's written out in its text.
    text = "".join(row.words).replace("".join(benchmark.words), "", 1)
    is_offered = benchmark.has_the_answer_of(row) or (not row.options and benchmark.answer in text)
    return not is_offered or benchmark.hinges_on_other_options(row)


def _is_part_of_another(benchmark: Problem, row: Problem, found: Edits) -> bool:
    """A short problem must stand by itself, and be no step or clause of a longer one."""
    lead_in, run_on = found.lead_in, found.run_on
    if run_on and run_on[0] in _OPTIONS_START:
        run_on = []
    if _is_set_up(found) or any(map(is_maths, run_on)):
        return True
    if found.reworded() and sum(map(is_content, lead_in + run_on)) > _LEAD_IN:
        return True
    is_wrapped = any(map(is_content, found.before + found.after))
    return is_wrapped and not (benchmark.has_the_answer_of(row) or _is_complete(benchmark, row))


def _is_complete(benchmark: Problem, row: Problem) -> bool:
    """Whether a short problem has its givens with it. `Find the area` takes them from others."""
    if benchmark.has_maths:
        return True
    if benchmark.drawing is not None:
        return benchmark.drawing == row.drawing
    return any(map(is_maths, benchmark.tokens)) and len(benchmark.content) >= _BARE


def _is_regrouped(benchmark: Problem, row: Problem) -> bool:
    """As `(2 + 3) * 4` and `2 + 3 * 4`, or `f(-x)` and `-f(x)`, which have the same tokens."""
    ours, theirs = _depths(benchmark.text), _depths(row.text)
    return len(ours) == len(theirs) and ours != theirs


def _depths(text: str) -> list[int]:
    """How many brackets stand open at each operator."""
    depth, depths = 0, []
    for character in text:
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
        if character in "+-*/":
            depths.append(depth)
    return depths
