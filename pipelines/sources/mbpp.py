"""MBPP. Its texts don't name the function, so the prompt shows the first of the three tests."""

import polars as pl

from rlprep.pipelines.kinds.code import INSTRUCTION
from rlprep.pipelines.kinds.code_shapes import read_tests
from rlprep.pipelines.source import Source, Transform

_tests = read_tests(pl.struct("test_list", "test_setup_code").struct.json_encode())
_example = pl.col("test_list").list.first().fill_null("")

SOURCE = Source(
    name="google-research-datasets/mbpp",
    about="Short Python functions, with three assertions each",
    config="full",
    splits={"train": "training", "validation": "evaluation", "test": "evaluation"},
    columns=dict.fromkeys(("text", "code", "test_setup_code"), pl.String)
    | {"test_list": pl.List(pl.String)},
    transform=Transform(
        question=pl.col("text"),
        shown=pl.col("text") + "\n\nOne of the tests is:\n\n```python\n" + _example + "\n```\n\n",
        ground_truth=_tests.ground_truth,
        solution=pl.col("code"),
        fault=_tests.fault,
    ),
    instruction=INSTRUCTION,
    scorer="code",
)
