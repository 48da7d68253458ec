"""Rejects all rows of a problem that has different answers, since any of them may be wrong."""

import polars as pl

from rlprep.pipelines.columnar.repeated import repeated_rows
from rlprep.pipelines.curate.dominant_answer import letter_key
from rlprep.pipelines.curate.step import Candidates, Decision, Step
from rlprep.schemas.manifest import Reason


class Conflicts(Step):
    name, reason = "conflicts", Reason.CONFLICT

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        """Every build has this step, so it also supplies the key for the other check of answers."""
        return {"letter": letter_key(drafts)}

    def decide(self, candidates: Candidates) -> Decision:
        problem = pl.col("problem")
        if "details" in candidates.training.columns:
            problem ^= pl.col("details")  # Any of them may explain another answer.
        rows = repeated_rows(
            candidates.training.select("position", problem, "answer", "place", "row"), "problem"
        )
        answers = rows.rename({"position": "match"}).unique(
            ["problem", "answer"], keep="first", maintain_order=True
        )
        # Of a problem's first two answers, at least one differs from any row's own.
        differing = answers.filter(pl.col("problem").is_duplicated()).group_by("problem").head(2)
        return Decision(
            rows.select("position", "problem", "answer")
            .join(differing, on="problem")
            .filter(pl.col("answer") != pl.col("answer_right"))
            .sort("position", "match")
            .unique("position", keep="first")
            .select(
                "position",
                "match",
                detail=pl.format("{} row {} has another answer to it", "place", "row"),
            )
        )
