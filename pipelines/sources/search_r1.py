"""Search-R1's Natural Questions and HotpotQA, for verl's tool agent with a tool called `search`."""

import polars as pl

from rlprep.pipelines.source import Source, Transform

_answers = pl.col("golden_answers").list.filter(pl.element().str.contains(r"\S"))
_target = pl.when(_answers.list.len() > 0).then(pl.struct(target=_answers).struct.json_encode())
_key = "searchR1_" + pl.col("data_source")

SOURCE = Source(
    name="PeterJinGo/nq_hotpotqa_train",
    about="Open questions, answered with a search tool",
    config="default",
    splits={"train": "training", "test": "evaluation"},
    columns={"question": pl.String, "golden_answers": pl.List(pl.String), "data_source": pl.String},
    transform=Transform(
        question=pl.col("question"),
        ground_truth=_target,
        data_source=_key,
        tools={
            "search": pl.struct(
                ground_truth=pl.struct(target=_answers), question="question", data_source=_key
            )
        },
    ),
    system="You answer questions. Call the search tool for whatever you don't know.",
    instruction="Reason first, then put only the answer inside <answer> and </answer>.",
    ability="fact-reasoning",
    scorer="qa",
)
