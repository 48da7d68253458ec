"""Rejects each row that repeats an earlier row's problem and answer."""

import polars as pl

from rlprep.pipelines.columnar.repeated import repeated_rows
from rlprep.pipelines.curate.step import Candidates, Decision, Step
from rlprep.schemas.manifest import Reason


class Duplicates(Step):
    name, reason = "duplicates", Reason.DUPLICATE

    def decide(self, candidates: Candidates) -> Decision:
        # A symmetric mix would equate rows whose question and answer are swapped, or are equal.
        key = pl.col("problem") * 2 + pl.col("answer")
        rows = repeated_rows(candidates.training.select("position", key, "place", "row"), "problem")
        firsts = rows.filter(pl.col("problem").is_first_distinct()).select(
            "problem", match="position", detail=pl.format("repeats {} row {}", "place", "row")
        )
        repeats = rows.select("position", "problem").join(
            firsts, on="problem", maintain_order="left"
        )
        return Decision(repeats.filter(pl.col("position") != pl.col("match")).drop("problem"))
