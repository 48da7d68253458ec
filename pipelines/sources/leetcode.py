"""LeetCodeDataset. Its column `prompt` holds the imports and helpers that every solution has."""

import polars as pl

from rlprep.pipelines.kinds.code import INSTRUCTION, with_starter_code
from rlprep.pipelines.kinds.code_shapes import read_tests
from rlprep.pipelines.source import Source, Transform

_PROBLEM = ("problem_description", "starter_code", "difficulty")
_CODE = ("prompt", "completion", "test", "entry_point")
_question = pl.col("problem_description")
_tests = read_tests(pl.struct("test", "entry_point").struct.json_encode())

SOURCE = Source(
    name="newfacade/LeetCodeDataset",
    about="Interview problems, split by date",
    config="default",
    splits={"train": "training", "test": "evaluation"},
    columns=dict.fromkeys((*_PROBLEM, *_CODE), pl.String),
    transform=Transform(
        question=_question,
        shown=with_starter_code(_question, pl.col("starter_code"), pl.col("test")),
        ground_truth=_tests.ground_truth,
        solution=pl.col("completion"),
        meta={"difficulty": pl.col("difficulty"), "code_prefix": pl.col("prompt")},
        fault=_tests.fault,
    ),
    instruction=INSTRUCTION,
    scorer="code",
)
