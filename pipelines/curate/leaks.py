"""Training rows that stand in one of the dataset's own evaluation splits."""

import polars as pl

from pipelines.curate.step import Decision, Pool, Step
from schemas.manifest import Reason


class Leaks(Step):
    name, reason = "leaks", Reason.CONTAMINATED

    def decide(self, pool: Pool) -> Decision:
        held_out = pool.evaluation.select("leak", "place", "row").unique("leak", keep="first")
        return Decision(
            pool.training.select("position", "leak")
            .join(held_out, on="leak")
            .select("position", detail=pl.format("leaks from {} row {}", "place", "row"))
        )
