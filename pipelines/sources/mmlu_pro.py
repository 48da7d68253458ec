"""MMLU-Pro. Some rows are filled up to ten options with `N/A`, which is left off."""

import polars as pl

from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Source, Transform

# Only those at the end are padding. Leaving out another would move the letters after it.
_IS_OFFERED = pl.element().ne_missing("N/A").cum_sum(reverse=True) > 0

SOURCE = Source(
    name="TIGER-Lab/MMLU-Pro",
    about="A benchmark of exam questions with up to ten options",
    splits={"validation": "evaluation", "test": "evaluation"},
    columns={
        "question": pl.String,
        "options": pl.List(pl.String),
        "answer": pl.String,
        "category": pl.String,
    },
    transform=Transform(
        question=pl.col("question"),
        options=pl.col("options").list.eval(pl.element().filter(_IS_OFFERED)),
        ground_truth=pl.col("answer"),
        meta={"category": pl.col("category")},
    ),
    instruction=CHOOSE,
    ability="knowledge",
    scorer="choice",
)
