"""Training rows that are copies of a benchmark's problems."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import JsonValue

from pipelines.curate.step import Decision, Pool, Setting, Step
from pipelines.datasets import open_dataset
from pipelines.errors import DataError
from pipelines.likeness.index import Index
from pipelines.likeness.problems import Problem, likeness, problems
from pipelines.likeness.spelling import respelled, solid
from pipelines.members import Member
from schemas.manifest import Reason
from schemas.recipe import Data

_LOOK_ALIKE = -1


@dataclass
class Decontamination(Step):
    name, reason = "decontaminate", Reason.CONTAMINATED

    benchmarks: Sequence[Member]
    scratch: Path
    _problems: list[Problem] = field(default_factory=list)
    _labels: list[str] = field(default_factory=list)
    _index: Index | None = None

    @classmethod
    def asked(cls, setting: Setting) -> Self | None:
        recipe = setting.recipe
        benchmarks = [
            open_dataset(Data(dataset=name), None, recipe.store, setting.scratch)
            for name in dict.fromkeys(recipe.decontaminate)
        ]
        return cls(benchmarks, setting.scratch) if benchmarks else None

    def pinned(self) -> dict[str, JsonValue]:
        keys = set(Data.model_fields) - {"dataset", "from_"}
        return {
            "benchmarks": [
                benchmark.input.model_dump(mode="json")
                | {
                    "keys": benchmark.data.model_dump(
                        mode="json", include=keys, exclude_defaults=True
                    )
                }
                for benchmark in self.benchmarks
            ]
        }

    def load(self) -> None:
        found, labels = [], []
        for benchmark in self.benchmarks:
            for chunk in benchmark.chunks(self.scratch, _compared_splits(benchmark)):
                for batch in benchmark.drafts(chunk):
                    for row, problem in enumerate(problems(batch.drafts), start=batch.first):
                        if problem.solid:
                            found.append(problem)
                            labels.append(f"{benchmark.label} {chunk.file.split} row {row}")
            for file in benchmark.input.files:
                if file.split in _compared_splits(benchmark):
                    benchmark.repo.verify(file)
            if not labels or not labels[-1].startswith(f"{benchmark.label} "):
                raise DataError(f"{benchmark.label} has no problems to decontaminate against.")
        self._problems, self._labels = found, labels
        self._index = Index(pl.Series([problem.solid for problem in found]))

    def keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        matches: list[int | None] = [None] * drafts.height
        if is_training and self._index:
            pairs = self._index.candidates(solid(respelled(drafts["question"])))
            rows = problems(drafts[pairs["place"].unique(maintain_order=True)])
            groups = groupby(pairs.iter_rows(), key=itemgetter(0))
            for row, (place, its_pairs) in zip(rows, groups, strict=True):
                matches[place] = self._match(row, [number for _, number in its_pairs])
        return {"benchmark_row": pl.Series(matches, dtype=pl.Int32)}

    def _match(self, row: Problem, numbers: list[int]) -> int | None:
        match = None
        for number in sorted(numbers, key=lambda n: self._problems[n].solid != row.solid):
            if (found := likeness(self._problems[number], row)) == "copy":
                return number
            match = _LOOK_ALIKE if found else match
        return match

    def decide(self, pool: Pool) -> Decision:
        match = pl.col("benchmark_row")
        found = pool.training.select("position", match).drop_nulls()
        copies = found.filter(match != _LOOK_ALIKE)
        return Decision(
            copies.select(
                "position", detail="is a copy of " + pl.lit(pl.Series(self._labels)).gather(match)
            ),
            facts={
                "problems": len(self._problems),
                "problems_found": copies["benchmark_row"].n_unique(),
                "copies": copies.height,
                "look_alikes": found.height - copies.height,
            },
        )


def _compared_splits(benchmark: Member) -> list[str]:
    """Its evaluation splits. A user's file that has none is a benchmark as a whole."""
    held_out = [split for split in benchmark.splits if benchmark.role(split) == "evaluation"]
    if held_out or "evaluation" not in benchmark.source.splits.values():
        return held_out or list(benchmark.splits)
    raise DataError(f"{benchmark.repo.label} has no evaluation split to decontaminate against.")
