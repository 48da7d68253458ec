"""Minerva's problems from MIT's courses. Qwen's copy, whose answers are in boxes, is read too."""

import polars as pl

from rlprep.pipelines.extract import last_box
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform

SOURCE = Source(
    name="math-ai/minervamath",
    about="A benchmark of 272 undergraduate science problems",
    config="default",
    splits={"test": "evaluation"},
    columns=dict.fromkeys(("question", "answer", "problem", "solution"), IfPresent(pl.String)),
    transform=Transform(
        question=pl.coalesce("question", "problem"),
        ground_truth=pl.coalesce(pl.col("answer").str.strip_chars(), last_box(pl.col("solution"))),
        solution=pl.col("solution"),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
