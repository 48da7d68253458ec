"""SuperGPQA. It is a benchmark, although upstream calls its one split `train`."""

import polars as pl

from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Source, Transform

_KEPT = ("discipline", "field", "difficulty")

SOURCE = Source(
    name="m-a-p/SuperGPQA",
    about="A benchmark of graduate-level questions in 285 subjects",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={
        "options": pl.List(pl.String),
        **dict.fromkeys(("question", "answer_letter", *_KEPT), pl.String),
    },
    transform=Transform(
        question=pl.col("question"),
        options=pl.col("options"),
        ground_truth=pl.col("answer_letter"),
        meta={name: pl.col(name) for name in _KEPT},
    ),
    instruction=CHOOSE,
    ability="knowledge",
    scorer="choice",
)
