"""CodeContests for the code scorer, which counts every test."""

from dataclasses import replace

import polars as pl

from rlprep.pipelines.source import IfPresent
from rlprep.pipelines.sources import code_contests

_PYTHON_3 = ["3", "PYTHON3"]
_is_python = pl.col("solutions.language").list.eval(pl.element().is_in(_PYTHON_3))
_place = pl.when(_is_python.list.any()).then(_is_python.list.arg_max())

SOURCE = replace(
    code_contests.SOURCE,
    name="deepmind/code_contests.strict",
    about="Programming problems, which must pass every test",
    hub_id="deepmind/code_contests",
    data_source="deepmind/code_contests",
    columns={
        **code_contests.SOURCE.columns,
        "solutions.language": IfPresent(pl.List(pl.String)),
        "solutions.solution": IfPresent(pl.List(pl.String)),
    },
    transform=replace(
        code_contests.TRANSFORM,
        solution=pl.col("solutions.solution").list.get(_place, null_on_oob=True),
    ),
    scorer="code",
)
