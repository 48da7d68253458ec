"""AIME 2025. Papers report on both of its exams, so those are one config here."""

import polars as pl

from rlprep.pipelines.extract import bare_integer
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="opencompass/AIME2025",
    about="A benchmark of 30 competition problems",
    data_source="aime2025",
    config="all",
    joins=("AIME2025-I", "AIME2025-II"),
    splits={"test": "evaluation"},
    columns={"question": pl.String, "answer": pl.String},
    transform=Transform(question=pl.col("question"), ground_truth=bare_integer(pl.col("answer"))),
    instruction=INSTRUCTIONS["answer_line"],
    scorer="number",
)
