"""Rejects training rows that are copies of a benchmark's problems."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Self

import polars as pl

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.dataset.benchmark import open_benchmarks
from rlprep.pipelines.dataset.holdout import held_out, shares
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS, refusal
from rlprep.pipelines.likeness.markup import with_usual_drawings
from rlprep.pipelines.likeness.problems import Problem, image_digests, problems
from rlprep.pipelines.likeness.wrappers import Wrappers
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.findings import DecontaminationFindings, DecontaminationInputs, PinnedBenchmark
from rlprep.schemas.manifest import Reason

_MATCH = {name: f"match_{name}" for name in ("origin", "question", "ground_truth")}


@dataclass
class Decontamination(Step):
    name, reason = "decontaminate", Reason.CONTAMINATED
    spares_held_out = True

    benchmarks: Sequence[Member]
    scratch: Path
    pins: tuple[PinnedBenchmark, ...]
    limit: int = MAX_COMPARED_CHARS
    _problems: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Each problem's `label`, and the columns that a copy's match is given in."""
    _wrappers: Wrappers = field(default_factory=Wrappers)
    _search: Callable[[pl.DataFrame], pl.DataFrame] | None = None

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        benchmarks = open_benchmarks(recipe.decontaminate, recipe.store, context.scratch)
        pins = tuple(_pin(benchmark, context.scratch) for benchmark in benchmarks)
        limit = recipe.max_compared_chars or MAX_COMPARED_CHARS
        return cls(benchmarks, context.scratch, pins, limit) if benchmarks else None

    def inputs(self) -> DecontaminationInputs:
        return DecontaminationInputs(benchmarks=self.pins)

    def load(self) -> None:
        from rlprep.pipelines.likeness.benchmark import Benchmark  # Other builds need no rapidfuzz.

        read = [list(_rows(benchmark, self.scratch)) for benchmark in self.benchmarks]
        texts = (pl.concat(b.select("data_source", "question") for b in own) for own in read if own)
        groups = (group["question"] for own in texts for group in own.partition_by("data_source"))
        self._wrappers = Wrappers.shared_by(groups)
        found: list[Problem] = []
        shown: list[pl.DataFrame] = []
        for benchmark, batches in zip(self.benchmarks, read, strict=True):
            before = len(found)
            for batch in map(self._wrappers.removed, batches):
                own = problems(with_usual_drawings(batch))
                has_words = [bool(problem.words) for problem in own]
                found += compress(own, has_words)
                shown.append(batch.filter(has_words).select("label", *_MATCH).rename(_MATCH))
            if len(found) == before:
                raise DataError(f"{benchmark.label} has no problems to decontaminate against.")
        self._problems = pl.concat(shown)
        self._search = Benchmark(found, self.limit).search

    def __getstate__(self) -> dict[str, object]:
        """Workers need only the index. A benchmark's own code must not run again on them."""
        return super().__getstate__() | {"benchmarks": ()}

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        if is_training and self._search:
            return self._search(with_usual_drawings(self._wrappers.removed(drafts))).to_dict()
        from rlprep.pipelines.likeness.benchmark import VERDICTS

        return pl.DataFrame(schema=VERDICTS).clear(drafts.height).to_dict()

    def decide(self, candidates: Candidates) -> Decision:
        uncompared = candidates.training.select("place", "row", "copy_of", "uncompared_chars")
        if (uncompared := uncompared.drop_nulls()).height:
            place, row, problem, chars = uncompared.row(
                uncompared["uncompared_chars"].arg_max() or 0
            )
            label = self._problems["label"][problem]
            raise refusal(f"{place} row {row}", label, chars, self.limit, "decontaminate")
        copies = candidates.training.select("position", "copy_of").drop_nulls()
        matches = self._problems[copies["copy_of"]].with_columns(copies["position"])
        return Decision(
            matches.select("position", *_MATCH.values(), detail="is a copy of " + pl.col("label")),
            DecontaminationFindings(
                benchmarks=self.pins,
                problems=self._problems.height,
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
        for batch in _rows(benchmark, scratch):
            texts = batch.select(pl.selectors.matches("^(label|question|ground_truth|options)$"))
            digest.update(texts.with_columns(images=image_digests(batch)).write_ndjson().encode())
        pin["problems_sha256"] = digest.hexdigest()
    return PinnedBenchmark.model_validate(pin)


def _rows(benchmark: Member, scratch: Path) -> Iterator[pl.DataFrame]:
    """Yield the drafts with their `label` and `origin`. One that a filter rejected still counts."""
    splits = _compared_splits(benchmark)
    for chunk in benchmark.chunks(scratch, splits):
        split = chunk.file.split
        for batch in benchmark.drafts(chunk):
            row = (pl.int_range(pl.len()) + batch.first).cast(pl.String)
            rows = batch.drafts.with_columns(
                label=f"{benchmark.label} {split} row " + row,
                origin=pl.coalesce(batch.column("origin"), f"{benchmark.origin(split)}:" + row),
                ground_truth=pl.col("ground_truth").replace("", None),
            )
            # Of a training split with a share held out, only that share belongs to the benchmark.
            if shares(benchmark.data) and batch.is_training:
                rows = rows.filter(held_out(benchmark.data, batch.is_training, batch.drafts))
            if (rows := rows.drop_nulls("question")).height:
                yield rows
    for file in benchmark.input.files:
        if file.split in splits:
            benchmark.repo.verify(file)


def _compared_splits(benchmark: Member) -> list[str]:
    """The benchmark's evaluation splits, or all its splits if it has none for evaluation."""
    if shares(benchmark.data):
        return list(benchmark.splits)
    splits = [split for split in benchmark.splits if benchmark.role(split) == "evaluation"]
    if splits or "evaluation" not in benchmark.source.splits.values():
        return splits or list(benchmark.splits)
    raise DataError(f"{benchmark.repo.label} has no evaluation split to decontaminate against.")
