"""Searches a batch of rows for copies of a benchmark's problems, to keep them out of training."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import polars as pl

from rlprep.pipelines.likeness.answers import value_of
from rlprep.pipelines.likeness.copies import Likeness, likeness
from rlprep.pipelines.likeness.index import Index
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS, TooLongToCompareError
from rlprep.pipelines.likeness.markup import without_markup
from rlprep.pipelines.likeness.problems import Problem, problems
from rlprep.pipelines.likeness.spelling import compacted, normalized, tokens

VERDICTS = pl.Schema(
    {"copy_of": pl.UInt32, "is_look_alike": pl.Boolean, "uncompared_chars": pl.UInt32}
)
_Verdict = tuple[int | None, bool, int | None]


class Benchmark:
    def __init__(self, problems: Sequence[Problem], limit: int = MAX_COMPARED_CHARS) -> None:
        self._limit = limit
        self._problems = _plain(problems)
        self._index = Index(compacted(pl.Series([problem.text for problem in self._problems])))

    def search(self, drafts: pl.DataFrame) -> pl.DataFrame:
        """Return for each row the problem that it is a `copy_of`, and if it `is_look_alike`.

        If a row was too long to compare with that problem, `uncompared_chars` gives their length.
        """
        found: list[_Verdict] = [(None, False, None)] * drafts.height
        pairs = self._index.candidates(compacted(without_markup(normalized(drafts["question"]))))
        rows = _plain(problems(drafts[pairs["place"].unique(maintain_order=True)]))
        groups = groupby(pairs.iter_rows(), key=itemgetter(0))
        for row, (place, its_pairs) in zip(rows, groups, strict=True):
            found[place] = self._judge(row, [number for _, number in its_pairs])
        return pl.DataFrame(found, VERDICTS, orient="row")

    def _judge(self, row: Problem, numbers: list[int]) -> _Verdict:
        def distance(number: int) -> tuple[bool, bool]:
            problem = self._problems[number]
            return problem.words != row.words, problem.answer != row.answer

        is_look_alike = False
        uncompared: _Verdict | None = None
        # A benchmark may hold near duplicates of its own, and the closest is the one to name.
        for number in sorted(numbers, key=distance):
            try:
                verdict = likeness(self._problems[number], row, self._limit)
            except TooLongToCompareError as error:
                uncompared = uncompared or (number, False, error.chars)
                continue
            if verdict is Likeness.COPY:
                return number, False, None
            is_look_alike |= verdict is Likeness.LOOK_ALIKE
        return uncompared or (None, is_look_alike, None)


def _plain(found: Sequence[Problem]) -> list[Problem]:
    """The problems without markup, and with one spelling for each numeric answer."""
    marked = pl.Series([problem.text for problem in found], dtype=pl.String)
    texts = without_markup(marked)
    changed = iter(tokens(texts.filter(texts != marked)).to_list())
    plain = []
    for problem, text in zip(found, texts, strict=True):
        its = problem.tokens if text == problem.text else next(changed)
        answer = value_of(problem.truth or "") or problem.answer
        plain.append(replace(problem, text=text, tokens=its, answer=answer))
    return plain
