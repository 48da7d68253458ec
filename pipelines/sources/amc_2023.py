"""The 40 problems of AMC 12 in 2023 that most papers report on, without their options."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform
from rlprep.pipelines.sources._maths import whole_number

SOURCE = Source(
    name="math-ai/amc23",
    about="A benchmark of 40 AMC problems from 2023",
    config="default",
    splits={"test": "evaluation"},
    columns={"question": pl.String, "answer": pl.String},
    transform=Transform(question=pl.col("question"), ground_truth=whole_number(pl.col("answer"))),
    instruction=INSTRUCTIONS["boxed"],
    scorer="number",
)
