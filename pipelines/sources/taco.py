"""The problems of TACO that have a solution which passes their tests."""

import polars as pl

from rlprep.pipelines.kinds.code import INSTRUCTION, with_starter_code
from rlprep.pipelines.kinds.code_shapes import read_tests
from rlprep.pipelines.source import IfPresent, Source, Transform

_tests = read_tests(pl.col("input_output"))

SOURCE = Source(
    name="likaixin/TACO-verified",
    about="Contest problems with checked solutions",
    config="default",
    splits={"train": "training"},
    columns=dict.fromkeys(("question", "input_output", "starter_code", "source"), pl.String)
    | {"solutions": pl.List(pl.String), "difficulty": IfPresent(pl.String)},
    transform=Transform(
        question=pl.col("question"),
        shown=with_starter_code(pl.col("question"), pl.col("starter_code"), pl.col("input_output")),
        ground_truth=_tests.ground_truth,
        solution=pl.col("solutions").list.first(),
        meta={"source": pl.col("source"), "difficulty": pl.col("difficulty")},
        fault=_tests.fault,
    ),
    instruction=INSTRUCTION,
    scorer="code",
)
