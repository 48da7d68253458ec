"""Polaris. Its `difficulty`, such as `3/8`, is the share of a 7B model's responses that passed."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import unfit_answer

_passed = pl.col("difficulty").str.extract("^([0-8])/8$").cast(pl.Int64)

SOURCE = Source(
    name="POLARIS-Project/Polaris-Dataset-53K",
    about="Competition mathematics, with solve rates",
    config="default",
    splits={"train": "training"},
    columns={"problem": pl.String, "answer": pl.String, "difficulty": IfPresent(pl.String)},
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        meta={"difficulty": pl.col("difficulty"), "solve_rate": _passed / 8},
        unfit=unfit_answer(),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
