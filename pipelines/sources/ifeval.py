"""IFEval: a benchmark of instructions that a program can verify. Upstream calls it `train`."""

import polars as pl

from rlprep.pipelines.kinds.constraints import ground_truth
from rlprep.pipelines.source import ANY, Source, Transform

_given = pl.concat_str(
    pl.lit('{"instruction_id_list":'),
    pl.col("instruction_id_list"),
    pl.lit(',"kwargs":'),
    pl.col("kwargs"),
    pl.lit("}"),
)

SOURCE = Source(
    name="google/IFEval",
    about="A benchmark of 541 prompts with checkable constraints",
    config="default",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={"key": pl.Int64, "prompt": pl.String, "instruction_id_list": ANY, "kwargs": ANY},
    transform=Transform(
        question=pl.col("prompt"),
        ground_truth=ground_truth(_given),
        meta={"key": pl.col("key")},
    ),
    scorer="constraints",
)
