"""Stands for the rows that pandas' `iterrows` and `apply` give to a script."""

from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.dataset.script.steps import StepResult
from rlprep.pipelines.source import Record


class _Series(dict[str, Any]):
    """A row as pandas gives it. Its index is its `name`, and its columns are attributes too."""

    name: int

    def __getattr__(self, column: str) -> Any:
        if column not in self:
            raise AttributeError(column)
        return self[column]

    def to_dict(self) -> Record:
        return dict(self)


def as_series(row: Record, index: int) -> StepResult:
    series = _Series(row)
    series.name = index
    return series, set()


def is_by_row(options: Mapping[str, Any]) -> bool:
    """Whether these options make pandas' `apply` call a function on each row."""
    is_plain = options.keys() <= {"axis", "result_type"}
    is_whole = options.get("result_type") in (None, "expand", "reduce")
    return is_plain and is_whole and options.get("axis") in (1, "columns")
