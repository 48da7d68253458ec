"""DAPO-Math-17k, with upstream's prompts. On the Hub, every row is repeated 100 times."""

import polars as pl

from rlprep.pipelines.prompts import DAPO_CLOSING, DAPO_OPENING
from rlprep.pipelines.source import MESSAGES, Source, Transform

_content = pl.col("prompt").list.last().struct["content"]
_problem = _content.str.replace(DAPO_OPENING, "").str.strip_suffix(DAPO_CLOSING)
# Upstream once read the `\f` of `\frac` as a form feed. The prompt keeps that, as baselines saw it.
_mended = _problem.str.replace_all(r"\f(rac|orall|box|lat)", r"\f${1}")

SOURCE = Source(
    name="BytedTsinghua-SIA/DAPO-Math-17k",
    about="Competition mathematics with integer answers",
    data_source="math_dapo",
    config="default",
    splits={"train": "training"},
    columns={
        "prompt": MESSAGES,
        "reward_model.ground_truth": pl.String,
        "reward_model.style": pl.String,
        "extra_info.index": pl.String,
    },
    transform=Transform(
        question=_mended.str.replace_all("\f", "", literal=True),
        messages=pl.col("prompt"),
        ground_truth=pl.col("reward_model.ground_truth"),
        style=pl.col("reward_model.style"),
        meta={"id": pl.col("extra_info.index")},
    ),
    answer_format="answer_line",
    scorer="number",
)
