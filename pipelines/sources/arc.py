"""ARC. Some rows label their options 1 to 4, so all are lettered again."""

import polars as pl

from rlprep.pipelines.extract import letter_at, place_of
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="allenai/ai2_arc",
    about="School science questions",
    config="ARC-Challenge",
    splits={"train": "training", "validation": "evaluation", "test": "evaluation"},
    columns={
        "id": pl.String,
        "question": pl.String,
        "choices.text": pl.List(pl.String),
        "choices.label": pl.List(pl.String),
        "answerKey": pl.String,
    },
    transform=Transform(
        question=pl.col("question"),
        options=pl.col("choices.text"),
        ground_truth=letter_at(place_of(pl.col("answerKey"), pl.col("choices.label"))),
        meta={"id": pl.col("id")},
    ),
    instruction=CHOOSE,
    ability="science",
    scorer="choice",
)
