"""Searches a batch of rows for copies of a benchmark's problems, to keep them out of training."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import polars as pl

from rlprep.pipelines.likeness.copies import Likeness, likeness
from rlprep.pipelines.likeness.index import Index
from rlprep.pipelines.likeness.problems import Problem, problems
from rlprep.pipelines.likeness.spelling import compacted, normalized


class Benchmark:
    def __init__(self, problems: Sequence[Problem]) -> None:
        self._problems = problems
        self._index = Index(compacted(pl.Series([problem.text for problem in problems])))

    def search(self, drafts: pl.DataFrame) -> pl.DataFrame:
        """Return for each row the problem that it is a `copy_of`, and if it `is_look_alike`."""
        found: list[tuple[int | None, bool]] = [(None, False)] * drafts.height
        pairs = self._index.candidates(compacted(normalized(drafts["question"])))
        rows = problems(drafts[pairs["place"].unique(maintain_order=True)])
        groups = groupby(pairs.iter_rows(), key=itemgetter(0))
        for row, (place, its_pairs) in zip(rows, groups, strict=True):
            found[place] = self._judge(row, [number for _, number in its_pairs])
        return pl.DataFrame(found, {"copy_of": pl.UInt32, "is_look_alike": bool}, orient="row")

    def _judge(self, row: Problem, numbers: list[int]) -> tuple[int | None, bool]:
        def distance(number: int) -> tuple[bool, bool]:
            problem = self._problems[number]
            return problem.words != row.words, problem.answer != row.answer

        is_look_alike = False
        # A benchmark may hold near duplicates of its own, and the closest is the one to name.
        for number in sorted(numbers, key=distance):
            verdict = likeness(self._problems[number], row)
            if verdict is Likeness.COPY:
                return number, False
            is_look_alike |= verdict is Likeness.LOOK_ALIKE
        return None, is_look_alike
