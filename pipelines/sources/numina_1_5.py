"""NuminaMath 1.5, without its proofs and the rows that upstream marks as not valid."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import mark, unfit_answer

_LABELS = ("source", "problem_type", "question_type")
_CHECKS = ("problem_is_valid", "solution_is_valid")

SOURCE = Source(
    name="AI-MO/NuminaMath-1.5",
    about="Mathematics from school to olympiad, with answers",
    config="default",
    splits={"train": "training"},
    columns={
        **dict.fromkeys(("problem", "answer", *_CHECKS), pl.String),
        **dict.fromkeys(("solution", *_LABELS), IfPresent(pl.String)),
        "synthetic": IfPresent(pl.Boolean),
    },
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.col("answer").str.strip_chars(),
        solution=pl.col("solution"),
        meta={name: pl.col(name) for name in (*_LABELS, "synthetic")},
        unfit=unfit_answer(
            *(mark(pl.col(c) != "Yes", "marked_invalid", f"{c} is not Yes") for c in _CHECKS),
            mark(pl.col("question_type") == "proof", "proof", "upstream's question_type is proof"),
        ),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
