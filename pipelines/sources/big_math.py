"""Big-Math. The Hub repository is gated, so reading it takes a token."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import ANY, IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import unfit_answer

SOURCE = Source(
    name="SynthLabsAI/Big-Math-RL-Verified",
    about="Open-ended mathematics, with solve rates (gated)",
    config="default",
    splits={"train": "training"},
    columns={
        "problem": pl.String,
        "answer": pl.String,
        "source": IfPresent(pl.String),
        "domain": IfPresent(ANY),
        "llama8b_solve_rate": IfPresent(pl.Float64),
    },
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        meta={name: pl.col(name) for name in ("source", "domain", "llama8b_solve_rate")},
        unfit=unfit_answer(),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
