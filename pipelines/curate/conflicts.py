"""One problem with different answers. Nothing tells which is right, so all of them go."""

import polars as pl


def conflicts(training: pl.DataFrame, evaluation: pl.DataFrame) -> pl.DataFrame:
    answers = (
        training.select("problem", "answer", "split", "row")
        .filter(pl.col("problem").is_duplicated())
        .unique(["problem", "answer"], keep="first", maintain_order=True)
    )
    # Of a problem's first two answers, at least one differs from any row's own.
    rivals = answers.filter(pl.col("problem").is_duplicated()).group_by("problem").head(2)
    return (
        training.select("position", "problem", "answer")
        .join(rivals, on="problem")
        .filter(pl.col("answer") != pl.col("answer_right"))
        .sort("position", "split", "row")
        .unique("position", keep="first")
        .select("position", detail=pl.format("{} row {} has another answer to it", "split", "row"))
    )
