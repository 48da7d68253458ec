"""One problem more than once. The first stays."""

import polars as pl

from pipelines.columnar.repeated import sharing
from pipelines.curate.step import Decision, Pool, Step
from schemas.manifest import Reason


class Duplicates(Step):
    name, reason = "duplicates", Reason.DUPLICATE

    def decide(self, pool: Pool) -> Decision:
        problem = pl.col("problem")
        return Decision(
            sharing(pool.training.select("position", "problem", "place", "row"), "problem")
            .with_columns(pl.col("place", "row").first().over(problem))
            .filter(~problem.is_first_distinct())
            .select("position", detail=pl.format("repeats {} row {}", "place", "row"))
        )
