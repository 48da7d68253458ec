"""OlympiadBench's open-ended English maths without figures. Upstream calls it `train`."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import IfPresent, Source, Transform
from rlprep.pipelines.sources._maths import mark, unfit_answer, without_dollars

_LABELS = ("subfield", "answer_type", "unit")
_context = pl.col("context").replace("", None)
_has_figure = pl.col("question").str.contains("<(?:image|img)_[0-9]+>")
_answer = without_dollars(pl.col("final_answer").list.join(", "))
# Without a space, the two answers `150,200` would read as one number.
_spaced = _answer.str.replace_all(r"([^\\]), *", "${1}, ")

SOURCE = Source(
    name="Hothan/OlympiadBench",
    about="A benchmark of olympiad problems",
    config="OE_TO_maths_en_COMP",
    splits={"test": "evaluation"},
    upstream_splits={"test": "train"},
    columns={
        "question": pl.String,
        "final_answer": pl.List(pl.String),
        "is_multiple_answer": IfPresent(pl.Boolean),
        **dict.fromkeys(("context", *_LABELS), IfPresent(pl.String)),
    },
    transform=Transform(
        question=pl.concat_str(_context, "question", separator="\n\n", ignore_nulls=True),
        ground_truth=pl.when("is_multiple_answer").then(_spaced).otherwise(_answer),
        meta={name: pl.col(name) for name in _LABELS},
        unfit=unfit_answer(mark(_has_figure, "missing_figure", "its images are not read")),
    ),
    instruction=INSTRUCTIONS["boxed"],
    scorer="math",
)
