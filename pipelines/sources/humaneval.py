"""HumanEval. Each prompt has imports and helpers, and ends with a function that lacks its body."""

import polars as pl

from rlprep.pipelines.kinds.code import INSTRUCTION
from rlprep.pipelines.kinds.code_shapes import read_tests
from rlprep.pipelines.source import Source, Transform

_COLUMNS = ("task_id", "prompt", "canonical_solution", "test", "entry_point")
_prompt = pl.col("prompt")
_tests = read_tests(pl.struct("test", "entry_point").struct.json_encode())

SOURCE = Source(
    name="openai/openai_humaneval",
    about="Python functions to write from a docstring",
    config="openai_humaneval",
    splits={"test": "evaluation"},
    columns=dict.fromkeys(_COLUMNS, pl.String),
    transform=Transform(
        question=_prompt,
        shown="Complete the last function.\n\n```python\n" + _prompt + "```\n\n",
        ground_truth=_tests.ground_truth,
        solution=_prompt + pl.col("canonical_solution"),
        meta={"task_id": pl.col("task_id"), "code_prefix": _prompt},
        fault=_tests.fault,
    ),
    instruction=INSTRUCTION,
    scorer="code",
)
