"""Rejects each row that repeats an earlier row's problem and answer."""

import polars as pl

from rlprep.pipelines.columnar.repeated import repeated_rows
from rlprep.pipelines.curate.step import Candidates, Decision, Step
from rlprep.schemas.manifest import Reason


class Duplicates(Step):
    name, reason = "duplicates", Reason.DUPLICATE

    def decide(self, candidates: Candidates) -> Decision:
        problem = pl.col("problem")
        # A symmetric mix would equate rows whose question and answer are swapped, or are equal.
        key = problem * 2 + pl.col("answer")
        rows = candidates.training.select("position", key, "place", "row", match="position")
        return Decision(
            repeated_rows(rows, "problem")
            .with_columns(pl.col("place", "row", "match").first().over(problem))
            .filter(pl.col("position") != pl.col("match"))
            .select("position", "match", detail=pl.format("repeats {} row {}", "place", "row"))
        )
