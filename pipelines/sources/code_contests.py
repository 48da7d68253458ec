"""CodeContests, with its tests in the form that verl's code scorer takes."""

import polars as pl

from rlprep.pipelines.source import IfPresent, Source, Transform

_KINDS = ("public_tests", "private_tests", "generated_tests")
_TEXTS = pl.List(pl.String)


def _side(side: str) -> list[pl.Expr]:
    return [pl.col(f"{kind}.{side}").fill_null(pl.lit([], _TEXTS)) for kind in _KINDS]


_inputs, _outputs = pl.concat_list(_side("input")), pl.concat_list(_side("output"))
_is_paired = pl.all_horizontal(
    given.list.len() == expected.list.len()
    for given, expected in zip(_side("input"), _side("output"), strict=True)
)
_has_null = pl.any_horizontal(
    side.list.eval(pl.element().is_null()).list.any() for side in (_inputs, _outputs)
)

TRANSFORM = Transform(
    question=pl.col("description"),
    ground_truth=pl.struct(inputs=_inputs, outputs=_outputs).struct.json_encode(),
    fault=pl.when(_inputs.list.len() == 0)
    .then(pl.lit("reward_model.ground_truth has no tests"))
    .when(~_is_paired | _has_null)
    .then(pl.lit("reward_model.ground_truth has a test without its input or output")),
)

SOURCE = Source(
    name="deepmind/code_contests",
    about="Programming problems, scored by their tests",
    data_source="codecontests",
    config="default",
    splits={"train": "training", "valid": "evaluation", "test": "evaluation"},
    columns={"description": pl.String}
    | {f"{kind}.{side}": IfPresent(_TEXTS) for kind in _KINDS for side in ("input", "output")},
    transform=TRANSFORM,
    instruction="Write a program that reads standard input, and end with it in a ```python block.",
    ability="code",
    scorer="stock",
)
