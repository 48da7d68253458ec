"""GPQA, which is gated. Upstream keeps the right answer in its own column, so rows are shuffled."""

import polars as pl

from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import IfPresent, Source, Transform

_OPTIONS = ("Correct Answer", "Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3")

SOURCE = Source(
    name="Idavidrein/gpqa",
    about="A benchmark of graduate-level science questions",
    config="gpqa_diamond",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={
        **dict.fromkeys(("Question", *_OPTIONS), pl.String),
        "Subdomain": IfPresent(pl.String),
    },
    transform=Transform(
        question=pl.col("Question").str.strip_chars(),
        options=pl.concat_list(pl.col(name).str.strip_chars() for name in _OPTIONS),
        ground_truth=pl.lit("A"),
        meta={"subject": pl.col("Subdomain")},
    ),
    shuffle_options=True,
    instruction=CHOOSE,
    ability="science",
    scorer="choice",
)
