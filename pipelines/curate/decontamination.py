"""Rejects training rows that are copies of a benchmark's problems."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.dataset.holdout import held_out
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS, refusal
from rlprep.pipelines.likeness.problems import Problem, problems
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.findings import DecontaminationFindings, DecontaminationInputs, PinnedBenchmark
from rlprep.schemas.manifest import Reason


@dataclass
class Decontamination(Step):
    name, reason = "decontaminate", Reason.CONTAMINATED
    spares_held_out = True

    benchmarks: Sequence[Member]
    scratch: Path
    pins: tuple[PinnedBenchmark, ...]
    limit: int = MAX_COMPARED_CHARS
    _labels: list[str] = field(default_factory=list)
    _search: Callable[[pl.DataFrame], pl.DataFrame] | None = None

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        benchmarks = [
            open_dataset(DatasetSpec(dataset=name), None, recipe.store, context.scratch)
            for name in dict.fromkeys(recipe.decontaminate)
        ]
        pins = tuple(_pin(benchmark, context.scratch) for benchmark in benchmarks)
        limit = recipe.max_compared_chars or MAX_COMPARED_CHARS
        return cls(benchmarks, context.scratch, pins, limit) if benchmarks else None

    def inputs(self) -> DecontaminationInputs:
        return DecontaminationInputs(benchmarks=self.pins)

    def load(self) -> None:
        from rlprep.pipelines.likeness.benchmark import Benchmark  # Other builds need no rapidfuzz.

        labelled: list[tuple[str, Problem]] = []
        for benchmark in self.benchmarks:
            if not (own := list(_labelled_problems(benchmark, self.scratch))):
                raise DataError(f"{benchmark.label} has no problems to decontaminate against.")
            labelled += own
        self._labels = [label for label, _ in labelled]
        self._search = Benchmark([problem for _, problem in labelled], self.limit).search

    def __getstate__(self) -> dict[str, object]:
        """Workers need only the index. A benchmark's own code must not run again on them."""
        return super().__getstate__() | {"benchmarks": ()}

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        if is_training and self._search:
            return self._search(drafts).to_dict()
        from rlprep.pipelines.likeness.benchmark import VERDICTS

        return pl.DataFrame(schema=VERDICTS).clear(drafts.height).to_dict()

    def decide(self, candidates: Candidates) -> Decision:
        uncompared = candidates.training.select("place", "row", "copy_of", "uncompared_chars")
        if (uncompared := uncompared.drop_nulls()).height:
            place, row, problem, chars = uncompared.row(
                uncompared["uncompared_chars"].arg_max() or 0
            )
            raise refusal(
                f"{place} row {row}", self._labels[problem], chars, self.limit, "decontaminate"
            )
        copies = candidates.training.select("position", "copy_of").drop_nulls()
        labels = pl.Series(self._labels).gather(copies["copy_of"])
        return Decision(
            copies.select("position", detail="is a copy of " + labels),
            DecontaminationFindings(
                benchmarks=self.pins,
                problems=len(self._labels),
                problems_found=copies["copy_of"].n_unique(),
                copies=copies.height,
                look_alikes=int(candidates.training["is_look_alike"].sum()),
            ),
        )


def _pin(benchmark: Member, scratch: Path) -> PinnedBenchmark:
    """The benchmark's files, and the recipe keys that say how to read them."""
    reading = set(DatasetSpec.model_fields) - {"dataset", "from_"}
    keys = benchmark.data.model_dump(mode="json", include=reading, exclude_defaults=True)
    pin = benchmark.input.model_dump(mode="json") | {"keys": keys}
    if benchmark.runs_own_code:
        # A user's code may depend on anything, so only its rows can show that nothing changed.
        digest = hashlib.sha256()
        for label, problem in _labelled_problems(benchmark, scratch):
            values = vars(problem) | {"options": sorted(problem.options)}
            digest.update(json.dumps([label, values]).encode())
        pin["problems_sha256"] = digest.hexdigest()
    return PinnedBenchmark.model_validate(pin)


def _labelled_problems(benchmark: Member, scratch: Path) -> Iterator[tuple[str, Problem]]:
    splits = _compared_splits(benchmark)
    for chunk in benchmark.chunks(scratch, splits):
        split = chunk.file.split
        # Of a training split with `test_share`, only the held-out rows belong to the benchmark.
        is_whole = not benchmark.data.test_share or benchmark.role(split) != "training"
        for batch in benchmark.drafts(chunk):
            is_held_out = held_out(benchmark.data, batch.is_training, batch.drafts)
            for row, problem in enumerate(problems(batch.drafts), start=batch.first):
                if problem.words and (is_whole or is_held_out[row - batch.first]):
                    yield f"{benchmark.label} {split} row {row}", problem
    for file in benchmark.input.files:
        if file.split in splits:
            benchmark.repo.verify(file)


def _compared_splits(benchmark: Member) -> list[str]:
    """The benchmark's evaluation splits, or all its splits if it has none for evaluation."""
    if benchmark.data.test_share:
        return list(benchmark.splits)
    splits = [split for split in benchmark.splits if benchmark.role(split) == "evaluation"]
    if splits or "evaluation" not in benchmark.source.splits.values():
        return splits or list(benchmark.splits)
    raise DataError(f"{benchmark.repo.label} has no evaluation split to decontaminate against.")
