"""DeepCoder's three sets for training, each of which writes its tests in another shape."""

import polars as pl

from rlprep.pipelines.kinds.code import INSTRUCTION, with_starter_code
from rlprep.pipelines.kinds.code_shapes import read_tests
from rlprep.pipelines.source import ANY, IfPresent, Source, Transform

_metadata = pl.col("metadata").fill_null("null")
_tests = read_tests('{"tests":' + pl.col("tests") + ',"metadata":' + _metadata + "}")

SOURCE = Source(
    name="agentica-org/DeepCoder-Preview-Dataset",
    about="Programming problems with verified tests",
    config="all",
    joins=("primeintellect", "taco", "lcbv5"),
    splits={"train": "training"},
    columns={
        "problem": pl.String,
        "tests": ANY,
        "solutions": IfPresent(pl.List(pl.String)),
        "starter_code": IfPresent(pl.String),
        "metadata": IfPresent(ANY),
    },
    transform=Transform(
        question=pl.col("problem"),
        shown=with_starter_code(pl.col("problem"), pl.col("starter_code"), pl.col("tests")),
        ground_truth=_tests.ground_truth,
        solution=pl.col("solutions").list.first(),
        fault=_tests.fault,
    ),
    instruction=INSTRUCTION,
    scorer="code",
)
