"""Omni-MATH. Upstream grades with a model, so some answers are prose, which is unfit here."""

import polars as pl

from rlprep.pipelines.extract import BALANCED, last_box
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import ANY, IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import unfit_answer, without_dollars

# Upstream once read the `\f` of `\frac` as a form feed.
_answer = without_dollars(pl.col("answer").str.replace_all("\frac", r"\frac", literal=True))
_is_one_box = _answer.str.contains(rf"^\\boxed\{{{BALANCED}\}}[ .]*$")

SOURCE = Source(
    name="KbsdJames/Omni-MATH",
    about="A benchmark of olympiad problems, with difficulty",
    config="default",
    splits={"test": "evaluation"},
    columns={
        "problem": pl.String,
        "answer": pl.String,
        **dict.fromkeys(("solution", "source"), IfPresent(pl.String)),
        "difficulty": IfPresent(pl.Float64),
        "domain": IfPresent(ANY),
    },
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=pl.when(_is_one_box).then(last_box(_answer)).otherwise(_answer),
        solution=pl.col("solution"),
        meta={name: pl.col(name) for name in ("difficulty", "domain", "source")},
        unfit=unfit_answer(),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
