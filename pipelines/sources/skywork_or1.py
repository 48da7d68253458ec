"""Skywork-OR1's maths. Upstream's `code` split is not read."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import ANY, MESSAGES, IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import mark, unfit_answer

_SIZES = ("1.5B", "7B", "32B")
_content = pl.col("prompt").list.last().struct["content"]
# The answer is a JSON list of texts. Its quotes tell it from an interval.
_answer = pl.col("reward_model.ground_truth")
_is_list = _answer.str.contains(r'^\s*\[\s*["\]]')
_listed, _plain = pl.when(_is_list).then(_answer), pl.when(~_is_list).then(_answer)
_has_several = _listed.str.json_path_match("$[1]").is_not_null()
_has_several &= pl.col("ground_truth") == _listed.str.json_path_match("$[0]").str.strip_chars()


def _difficulty(size: str) -> pl.Expr:
    path = f"$['DeepSeek-R1-Distill-Qwen-{size}']"
    found = pl.col("extra_info.model_difficulty").str.json_path_match(path)
    return found.cast(pl.Int64, strict=False)


SOURCE = Source(
    name="Skywork/Skywork-OR1-RL-Data",
    about="Mathematics, with difficulty for three models",
    config="default",
    splits={"train": "training"},
    upstream_splits={"train": "math"},
    columns={
        "prompt": MESSAGES,
        "reward_model.ground_truth": pl.String,
        "data_source": IfPresent(pl.String),
        "extra_info.model_difficulty": IfPresent(ANY),
    },
    transform=Transform(
        question=_content.str.strip_suffix(" " + INSTRUCTIONS["boxed"]),
        ground_truth=pl.coalesce(_listed.str.json_path_match("$[0]"), _plain).str.strip_chars(),
        meta={"source": pl.col("data_source")}
        | {f"difficulty_{size.lower().replace('.', '_')}": _difficulty(size) for size in _SIZES},
        unfit=unfit_answer(mark(_has_several, "multi_part", "upstream lists several answers")),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
