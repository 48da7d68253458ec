"""HellaSwag, as lettered choices. Its test split has no labels, and is left out."""

import polars as pl

from rlprep.pipelines.extract import letter_at
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Source, Transform

_start = pl.concat_str("ctx_a", "ctx_b", separator=" ", ignore_nulls=True).str.strip_chars()

SOURCE = Source(
    name="Rowan/hellaswag",
    about="The likeliest way for a scene to go on",
    config="default",
    splits={"train": "training", "validation": "evaluation"},
    columns={
        **dict.fromkeys(("activity_label", "ctx_a", "ctx_b", "label"), pl.String),
        "endings": pl.List(pl.String),
    },
    transform=Transform(
        question=pl.col("activity_label") + ": " + _start,
        options=pl.col("endings"),
        ground_truth=letter_at(pl.col("label").cast(pl.Int64, strict=False)),
        meta={"activity": pl.col("activity_label")},
    ),
    instruction=f"Which option best continues the text? {CHOOSE}",
    ability="commonsense",
    scorer="choice",
)
