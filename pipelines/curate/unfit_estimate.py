"""Estimates from a sample how many more rows `drop` would reject. It rejects none itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.staging import take
from rlprep.pipelines.unfit.detect import first_unfit_kind, has_images, named_kinds
from rlprep.schemas.findings import UnfitEstimate
from rlprep.schemas.manifest import Reason
from rlprep.schemas.shaping import UNFIT_KINDS, UnfitKind

_ROWS = 1000
_BYTES = 4 << 20
# Rows that lie apart each cost a read, and on a cluster a request.
_STRETCHES = 100
# With fewer hits than this, a sample says little. A smaller share is not worth a warning.
_FEWEST_HITS = 10
_LEAST_SHARE = 0.01


@dataclass
class EstimateUnfit(Step):
    name = "unfit_estimate"
    reason = Reason.UNFIT
    spares_held_out = True

    kinds: tuple[UnfitKind, ...]
    seed: int

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        dropped = [named_kinds(member.data.drop) for member in context.members]
        kinds = tuple(kind for kind in UNFIT_KINDS if any(kind not in own for own in dropped))
        return cls(kinds, context.recipe.seed) if kinds else None

    def decide(self, candidates: Candidates) -> Decision:
        keys = candidates.training
        nothing = keys.clear().select("position", detail=pl.lit(None, pl.String))
        if keys.is_empty():
            return Decision(nothing)
        affordable = _BYTES * keys.height // max(int(keys["bytes"].cast(pl.Int64).sum()), 1)
        drawn = _draw(keys.height, min(max(affordable, 1), _ROWS, keys.height), self.seed)
        staged = pl.DataFrame(take(candidates.parts, keys["position"].gather(drawn).to_numpy()))
        rows = staged.select(
            "ability",
            pl.col("extra_info").struct.field("question", "scorer"),
            pl.col("reward_model").struct["ground_truth"],
            has_images=has_images(staged),
        )
        first = first_unfit_kind(rows, self.kinds)
        found = {str(kind): int((first == kind).sum()) for kind in self.kinds}
        estimate = UnfitEstimate(rows=keys.height, sampled=rows.height, found=found)
        return Decision(nothing, estimate, _warnings(estimate))


def _draw(rows: int, count: int, seed: int) -> NDArray[np.int64]:
    """A run of rows from a random place in each of several equal stretches, in order."""
    stretches = min(count, _STRETCHES)
    numbers = np.arange(count)
    places = np.arange(stretches) + np.random.default_rng(seed).random(stretches)
    passed = (places * (rows - count + 1) / stretches).astype(np.int64)
    return numbers + passed[numbers * stretches // count]


def _warnings(estimate: UnfitEstimate) -> tuple[str, ...]:
    hits = sum(estimate.found.values())
    if hits < max(_FEWEST_HITS, _LEAST_SHARE * estimate.sampled):
        return ()
    kinds = ", ".join(f"{estimate.scaled(n):,} {kind}" for kind, n in estimate.found.items() if n)
    about = "About " * (estimate.sampled < estimate.rows)
    return (
        f"{about}{estimate.scaled(hits):,} of {estimate.rows:,} training rows look unfit for RL "
        f"({kinds}). `--drop all` or `--drop KIND` rejects them.",
    )
