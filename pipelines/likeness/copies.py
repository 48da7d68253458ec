"""Whether a row is a copy of a benchmark's problem, or only looks like it."""

from enum import Enum, auto
from itertools import takewhile

from pipelines.likeness.edits import Edits, edits
from pipelines.likeness.problems import Problem
from pipelines.likeness.words import OPERATORS, STOPS, is_content, is_maths

# How much of a problem a copy may reword, as a share of its tokens. The more else agrees, the more.
_WITH_MATHS_AND_ANSWER = 0.35
_WITH_MATHS_OR_ANSWER = 0.15
_WITH_WORDS_ALONE = 0.04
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
    has_same_answer = benchmark.has_the_answer_of(row)
    length = len(found.original)
    if benchmark.has_maths and has_same_answer:
        return found.reworded() <= max(length * _WITH_MATHS_AND_ANSWER, 1)
    if found.changes_a_pivot or found.kept_share < _LEAST_KEPT_SHARE:
        return False
    if benchmark.has_maths:
        allowed = max(length * _WITH_MATHS_OR_ANSWER, 1)
        return found.reworded() <= allowed and not _is_regrouped(benchmark, row)
    share = _WITH_MATHS_OR_ANSWER if has_same_answer else _WITH_WORDS_ALONE
    return found.reworded() <= length * share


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
    lead_in, run_on = _first_sentence(found.before[::-1]), _first_sentence(found.after)
    if run_on and run_on[0] in _OPTIONS_START:
        run_on = []
    # A dash before it is more often punctuation than a minus.
    is_set_up = not (OPERATORS - {"-"}).isdisjoint(found.before)
    if is_set_up or any(map(is_maths, run_on)):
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


def _first_sentence(tokens: list[str]) -> list[str]:
    return list(takewhile(lambda token: token not in STOPS, tokens))


def _is_regrouped(benchmark: Problem, row: Problem) -> bool:
    """As `(2 + 3) * 4` and `2 + 3 * 4`, which have the same tokens."""
    return benchmark.words == row.words and _depths(benchmark.text) != _depths(row.text)


def _depths(text: str) -> list[int]:
    """How many brackets stand open at each plus or minus."""
    depth, depths = 0, []
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character in "+-":
            depths.append(depth)
    return depths
