"""GSM8K, with the prompt that verl's own script writes."""

import polars as pl

from rlprep.pipelines.extract import number_after
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform

TRANSFORM = Transform(
    question=pl.col("question"),
    ground_truth=number_after("####", pl.col("answer")),
    solution=pl.col("answer"),
)

SOURCE = Source(
    name="openai/gsm8k",
    about="Grade-school word problems",
    config="main",
    splits={"train": "training", "test": "evaluation"},
    columns={"question": pl.String, "answer": pl.String},
    transform=TRANSFORM,
    instruction=INSTRUCTIONS["hashes"],
    scorer="number",
)
