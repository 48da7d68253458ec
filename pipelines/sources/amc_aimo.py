"""AMC 12 of 2022 and 2023, restated to have integer answers. Upstream calls it `train`."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform
from rlprep.pipelines.sources._maths import whole_number

SOURCE = Source(
    name="AI-MO/aimo-validation-amc",
    about="A benchmark of 83 AMC problems from 2022 and 2023",
    config="default",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={"problem": pl.String, "answer": pl.String},
    transform=Transform(question=pl.col("problem"), ground_truth=whole_number(pl.col("answer"))),
    instruction=INSTRUCTIONS["boxed"],
    scorer="number",
)
