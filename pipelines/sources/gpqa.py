"""GPQA, which is gated. Upstream keeps the right answer in its own column, so rows are shuffled."""

import polars as pl

from rlprep.pipelines.kinds.option_order import ShuffledSource
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import IfPresent, Transform

_OPTIONS = ("Correct Answer", "Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3")

SOURCE = ShuffledSource(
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
    instruction=CHOOSE,
    ability="science",
    scorer="choice",
)
