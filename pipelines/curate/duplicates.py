"""One problem more than once. The first stays."""

import polars as pl


def duplicates(training: pl.DataFrame, evaluation: pl.DataFrame) -> pl.DataFrame:
    problem = pl.col("problem")
    return (
        training.select("position", "problem", "split", "row")
        .filter(problem.is_duplicated())
        .with_columns(pl.col("split", "row").first().over(problem))
        .filter(~problem.is_first_distinct())
        .select("position", detail=pl.format("repeats {} row {}", "split", "row"))
    )
