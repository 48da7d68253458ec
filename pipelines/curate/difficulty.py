"""Keeps rows whose pass rate in earlier runs lies in a range, and can order them easy first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.rollouts.dumps import Dump, pin_dumps
from rlprep.pipelines.rollouts.pass_rates import Fate, RolloutCounts, tally
from rlprep.pipelines.rollouts.staged_rows import StagedRows
from rlprep.schemas.curation import Curation
from rlprep.schemas.findings import DifficultyFindings, DifficultyInputs, PinnedDump, RatedRows
from rlprep.schemas.manifest import Reason

_TENTHS = 10
_WHY_LEFT_OUT: dict[Fate, str] = {
    "unmatched": "match no row: they are of other data, or of another wording of these prompts",
    "ambiguous": "match several rows, which have the same text and ground truth",
    "unscored": "have no score that means right or wrong, and no response that can be scored here",
    "unreadable": "are not whole JSON, as when a job is still writing or was killed",
}


@dataclass(frozen=True)
class Difficulty(Step):
    name, reason, spares_held_out = "difficulty", Reason.PASS_RATE, True

    dumps: Sequence[Dump]
    options: Curation
    members: Sequence[Member]

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        if not recipe.rollouts:
            return None
        return cls(pin_dumps(recipe.rollouts, context.scratch), recipe, context.members)

    def inputs(self) -> DifficultyInputs:
        files = (PinnedDump(path=d.name, bytes=d.size, sha256=d.sha256) for d in self.dumps)
        return DifficultyInputs(files=tuple(files))

    def decide(self, candidates: Candidates) -> Decision:
        rows = StagedRows(candidates.parts)
        is_training = np.ones(len(rows.problems), np.bool_)
        is_training[candidates.evaluation["position"].to_numpy()] = False
        found = tally(self.dumps, rows, is_training, self.members)

        positions = candidates.training["position"].to_numpy()
        positions = positions[found.rollouts[positions] >= self.options.min_rollouts]
        passes, rollouts = found.passes[positions], found.rollouts[positions]
        rated = pl.DataFrame(
            {"position": positions, "passes": passes, "of": rollouts, "rate": passes / rollouts}
        )
        low, high = self.options.min_pass_rate, self.options.max_pass_rate
        side = (
            pl.when(pl.col("rate") < low)
            .then(pl.lit(f"below min_pass_rate {low:g}"))
            .otherwise(pl.lit(f"above max_pass_rate {high:g}"))
        )
        tenths = np.bincount(passes * _TENTHS // rollouts, minlength=_TENTHS + 1)
        return Decision(
            rated.filter(~pl.col("rate").is_between(low, high)).select(
                "position", detail=pl.format("passed {} of {} rollouts, {}", "passes", "of", side)
            ),
            DifficultyFindings(
                files=self.inputs().files,
                rollouts={str(fate): count for fate, count in found.fates.items()},
                rows=RatedRows(rated=rated.height, unknown=candidates.training.height - len(rated)),
                rows_by_tenth=tuple(tenths.tolist()),
                band=(low, high),
                easy_first=self.options.easy_first,
            ),
            warnings=self._warnings(found, is_any_rated=not rated.is_empty()),
            arrange=partial(_easy_first, rated) if self.options.easy_first else None,
        )

    def _warnings(self, found: RolloutCounts, *, is_any_rated: bool) -> tuple[str, ...]:
        total = sum(found.fates.values())
        warnings = [
            f"{count:,} of {total:,} rollouts were left out, because they {cause}. "
            f"The first is {found.examples[fate]}."
            for fate, cause in _WHY_LEFT_OUT.items()
            if (count := found.fates[fate])
        ]
        if not is_any_rated:
            warnings.append(
                f"No training row has the {self.options.min_rollouts:,} rollouts that min_rollouts "
                "asks for, so pass rates changed nothing."
            )
        return tuple(warnings)


def _easy_first(rated: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    """Rows of one rate keep their order, which a mix has shuffled. Unknown rows come last."""
    return (
        kept.join(
            rated.select("position", "rate"), on="position", how="left", maintain_order="left"
        )
        .sort("rate", descending=True, nulls_last=True, maintain_order=True)
        .drop("rate")
    )
