"""MATH, with the prompt that verl's own script writes."""

import polars as pl

from rlprep.pipelines.extract import last_box
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="DigitalLearningGmbH/MATH-lighteval",
    about="Competition mathematics",
    config="default",
    splits={"train": "training", "test": "evaluation"},
    columns={"problem": pl.String, "solution": pl.String, "level": pl.String, "type": pl.String},
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=last_box(pl.col("solution")),
        solution=pl.col("solution"),
        meta={"level": pl.col("level"), "subject": pl.col("type")},
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
