"""Helpful and harmless dialogues, for a reward model. As in verl, each is one message."""

import polars as pl

from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="Dahoas/full-hh-rlhf",
    about="Dialogues, scored by a reward model",
    config="default",
    splits={"train": "training", "test": "evaluation"},
    columns={"prompt": pl.String, "response": pl.String},
    transform=Transform(
        question=pl.col("prompt"),
        ground_truth=pl.col("response").fill_null(""),
        solution=pl.col("response"),
    ),
    ability="alignment",
    scorer="model",
)
