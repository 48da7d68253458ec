"""AIME 2026. Upstream calls its one split `train`, but it is a benchmark."""

import polars as pl

from rlprep.pipelines.extract import bare_integer
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="MathArena/aime_2026",
    about="A benchmark of 30 competition problems",
    data_source="aime2026",
    config="default",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={"problem": pl.String, "answer": pl.String},
    transform=Transform(question=pl.col("problem"), ground_truth=bare_integer(pl.col("answer"))),
    # verl's scorer for `aime*` reads the `Answer:` line, and compares it as text.
    instruction=INSTRUCTIONS["answer_line"],
    scorer="number",
)
