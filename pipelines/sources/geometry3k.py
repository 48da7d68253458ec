"""Geometry3K: each problem has a diagram."""

import polars as pl

from rlprep.pipelines.source import IMAGES, Source, Transform

SOURCE = Source(
    name="hiyouga/geometry3k",
    about="Geometry problems with diagrams",
    config="default",
    splits={"train": "training", "validation": "evaluation", "test": "evaluation"},
    columns={"images": IMAGES, "problem": pl.String, "answer": pl.String},
    transform=Transform(
        question=pl.col("problem"),
        images=pl.col("images"),
        ground_truth=pl.col("answer").str.strip_chars(),
    ),
    # verl's own scorer gives a tenth of its reward for following this format.
    instruction=r"Reason between <think> and </think>, then give the answer within \boxed{}.",
    scorer="math",
)
