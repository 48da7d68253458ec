"""MMLU. Each subject is also a config, without `auxiliary_train`."""

import polars as pl

from rlprep.pipelines.extract import letter_at
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="cais/mmlu",
    about="Exam questions in 57 subjects",
    config="all",
    splits={
        "auxiliary_train": "training",
        "dev": "evaluation",
        "validation": "evaluation",
        "test": "evaluation",
    },
    columns={
        "question": pl.String,
        "subject": pl.String,
        "choices": pl.List(pl.String),
        "answer": pl.Int64,
    },
    transform=Transform(
        question=pl.col("question"),
        # "None" is an option in some rows, and a copy made through pandas has lost it to null.
        options=pl.col("choices").list.eval(pl.element().fill_null("None")),
        ground_truth=letter_at(pl.col("answer")),
        meta={"subject": pl.col("subject")},
    ),
    instruction=CHOOSE,
    ability="knowledge",
    scorer="choice",
)
