"""MATH-500: the part of MATH's test split that most papers report on."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="HuggingFaceH4/MATH-500",
    about="A benchmark of 500 competition problems",
    config="default",
    splits={"test": "evaluation"},
    columns={
        **dict.fromkeys(("problem", "solution", "answer", "subject"), pl.String),
        "level": pl.Int64,
    },
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        solution=pl.col("solution"),
        meta={"level": pl.col("level"), "subject": pl.col("subject")},
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
