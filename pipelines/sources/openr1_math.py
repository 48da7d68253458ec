"""OpenR1-Math-220k. R1's generations are not read, only how many of them were right."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import unfit_answer

_LABELS = ("source", "problem_type", "question_type")

SOURCE = Source(
    name="open-r1/OpenR1-Math-220k",
    about="Problems of NuminaMath 1.5 that R1 solved",
    config="default",
    splits={"train": "training"},
    columns={
        "problem": pl.String,
        "answer": pl.String,
        **dict.fromkeys(("solution", *_LABELS), IfPresent(pl.String)),
        "correctness_count": IfPresent(pl.Int64),
    },
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        solution=pl.col("solution"),
        meta={name: pl.col(name) for name in (*_LABELS, "correctness_count")},
        unfit=unfit_answer(),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
