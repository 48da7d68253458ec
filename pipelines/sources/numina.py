"""NuminaMath-CoT. A solution without a box, as many proofs are, makes an unfit row."""

import polars as pl

from rlprep.pipelines.extract import last_box
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import Source, Transform
from rlprep.pipelines.sources._maths import mark
from rlprep_verl.stock import NUMINA_PARTS

_NAME = "AI-MO/NuminaMath-CoT"
_part = pl.col("source")
_has_no_box = pl.col("solution").is_not_null() & (pl.col("ground_truth").fill_null("") == "")

SOURCE = Source(
    name=_NAME,
    about="Mathematics from school to olympiad",
    config="default",
    splits={"train": "training", "test": "evaluation"},
    columns={"source": pl.String, "problem": pl.String, "solution": pl.String},
    transform=Transform(
        question=pl.col("problem"),
        ground_truth=last_box(pl.col("solution")),
        solution=pl.col("solution"),
        # verl has a `data_source` key for six of the dataset's nine subsets.
        data_source=pl.when(_part.is_in(NUMINA_PARTS))
        .then("numina_" + _part)
        .otherwise(pl.lit(_NAME)),
        meta={"source": _part},
        unfit=mark(_has_no_box, "no_answer", "its solution has no boxed answer, as in a proof"),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
