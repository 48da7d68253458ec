"""AQuA-RAT. Users know it as openai/aqua_rat, which is not on the Hub."""

import polars as pl

from rlprep.pipelines.extract import without_labels
from rlprep.pipelines.source import Source, Transform

SOURCE = Source(
    name="openai/aqua_rat",
    about="Algebra word problems with five options",
    hub_id="deepmind/aqua_rat",
    config="raw",
    splits={"train": "training", "validation": "evaluation", "test": "evaluation"},
    columns={
        "question": pl.String,
        "options": pl.List(pl.String),
        "rationale": pl.String,
        "correct": pl.String,
    },
    transform=Transform(
        question=pl.col("question"),
        # Published baselines saw the options as they stand upstream, doubled labels and all.
        shown=pl.col("question") + "\n\nOptions:\n" + pl.col("options").list.join("\n"),
        options=without_labels(pl.col("options")),
        ground_truth=pl.col("correct").str.strip_chars(),
        solution=pl.col("rationale"),
    ),
    system="Think step by step, then select the correct option (A-E).",
    ability="math",
    scorer="choice",
)
