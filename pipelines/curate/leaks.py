"""Rejects training rows whose problem is also in an evaluation split of any member."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.rows.identity import identify_without_options
from rlprep.schemas.manifest import Reason


@dataclass(frozen=True)
class Leaks(Step):
    name, reason = "leaks", Reason.CONTAMINATED

    is_mix: bool = False

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self:
        return cls(is_mix=bool(context.recipe.mix))

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        if not self.is_mix:
            return {}
        return {"leak_without_options": identify_without_options(drafts)["leak"]}

    def decide(self, candidates: Candidates) -> Decision:
        training, evaluation = candidates.training, candidates.evaluation
        found = self._among(training, evaluation.filter(is_held_out=False), "{}")
        if self.is_mix:
            # What one member holds out, another member may train on.
            held_out = pl.concat(rows.filter("is_held_out") for rows in (training, evaluation))
            others = training.filter(is_held_out=False)
            found += self._among(others, held_out, "held-out {}")
            validation = training.filter("is_held_out", split="validation")
            found += self._among(validation, held_out.filter(split="test"), "held-out {}")
        return Decision(pl.concat(found).unique("position", keep="first"))

    def _among(
        self, rows: pl.DataFrame, evaluation: pl.DataFrame, place: str
    ) -> list[pl.DataFrame]:
        pairs = [("leak", "leak")]
        if self.is_mix:
            # A question without options matches the same question with any options.
            pairs += [("leak", "leak_without_options"), ("leak_without_options", "leak")]
        detail = pl.format(f"leaks from {place} row {{}}", "place", "row")
        return [
            rows.select("position", key=ours)
            .join(
                evaluation.select("place", "row", match="position", key=theirs).unique(
                    "key", keep="first"
                ),
                on="key",
            )
            .select("position", "match", detail=detail)
            for ours, theirs in pairs
        ]
