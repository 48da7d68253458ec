"""What a script does to each row, as steps that rlprep applies when it reads the input."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rlprep.pipelines.source import Record, Skip

StepResult = tuple[Record, set[str]]
"""The row after a step, and the names of the columns that the step made."""


class Step(NamedTuple):
    apply: Callable[[Record, int], StepResult]
    function: Any = None
    """The function as the script gave it, if the step calls a copy of one."""
    is_filter: bool = False


class SkippedRowError(Exception):
    """A step leaves its row out."""

    def __init__(self, skip: Skip) -> None:
        self.skip = skip


def map_step(function: Any, with_indices: bool, removed: list[str] | None, original: Any) -> Step:
    """A step like `datasets.map`. `removed` is None to remove all the columns that came in."""

    def apply(row: Record, index: int) -> StepResult:
        gone = list(row) if removed is None else removed
        result = _checked(function(row, index) if with_indices else function(row))
        kept = {key: value for key, value in row.items() if key not in gone}
        # A function that returns its example returns it without the removed columns.
        if result is row:
            return kept, set(kept)
        # The result's own columns go last and in its order, which is their order in `meta`.
        return {k: v for k, v in kept.items() if k not in result} | result, set(result)

    return Step(apply, original)


def loop_step(
    function: Any, with_indices: bool, item: Callable[[Record], Any], original: Any
) -> Step:
    """One turn of a loop, which calls the function on the `item` of a row."""

    def apply(row: Record, index: int) -> StepResult:
        columns = set(row)
        result = function(item(row), index) if with_indices else function(item(row))
        result = _checked(dict(result) if type(result).__name__ == "Series" else result)
        # A loop that only parses, copies or writes each row makes no column.
        return dict(result), set() if result.keys() == columns else set(result)

    return Step(apply, original)


def filter_step(keeps: Any, with_indices: bool, line: int, original: Any) -> Step:
    def apply(row: Record, index: int) -> StepResult:
        if not (keeps(dict(row), index) if with_indices else keeps(dict(row))):
            raise SkippedRowError(Skip(f"the script's `filter` on line {line} is false"))
        return row, set()

    return Step(apply, original, is_filter=True)


def rename_step(names: Mapping[str, str]) -> Step:
    return Step(lambda row, _: ({names.get(k, k): v for k, v in row.items()}, set(names.values())))


def columns_step(names: list[str], *, keep: bool) -> Step:
    """Keeps only these columns, or removes them."""
    return Step(lambda row, _: ({k: v for k, v in row.items() if (k in names) == keep}, set()))


def _checked(result: object) -> Record:
    if result is None or isinstance(result, Skip):
        raise SkippedRowError(result or Skip("your function returned None"))
    if not isinstance(result, dict):
        raise TypeError(f"it returned {type(result).__name__}, not a dict")
    return result
