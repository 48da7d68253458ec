"""DeepMath-103K. Its three long R1 solutions for each problem are not read."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import unfit_answer

SOURCE = Source(
    name="zwhe99/DeepMath-103K",
    about="Hard mathematics, with difficulty and topic",
    config="default",
    splits={"train": "training"},
    columns={
        "question": pl.String,
        "final_answer": pl.String,
        "difficulty": IfPresent(pl.Float64),
        "topic": IfPresent(pl.String),
    },
    transform=Transform(
        question=pl.col("question"),
        ground_truth=pl.col("final_answer").str.strip_chars(),
        meta={"difficulty": pl.col("difficulty"), "topic": pl.col("topic")},
        unfit=unfit_answer(),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
