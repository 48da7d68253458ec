"""DeepScaleR's training set."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform

SOURCE = Source(
    name="agentica-org/DeepScaleR-Preview-Dataset",
    about="Competition mathematics",
    config="default",
    splits={"train": "training"},
    columns={"problem": pl.String, "answer": pl.String, "solution": IfPresent(pl.String)},
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        solution=pl.col("solution"),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
