"""Training rows that stand in one of the dataset's own evaluation splits."""

import polars as pl


def leaks(training: pl.DataFrame, evaluation: pl.DataFrame) -> pl.DataFrame:
    held_out = evaluation.select("leak", "split", "row").unique("leak", keep="first")
    return (
        training.select("position", "leak")
        .join(held_out, on="leak")
        .select("position", detail=pl.format("leaks from {} row {}", "split", "row"))
    )
