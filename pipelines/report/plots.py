"""What the report plots. To add a plot, write a function and list it in `PLOTS`."""

from collections.abc import Callable

import polars as pl

from rlprep.pipelines.report.charts import Bar, Bars, Histogram, histogram

Plot = Callable[[pl.DataFrame, pl.DataFrame], Bars | Histogram | None]
"""Takes the measures of one split and of all splits, and returns None if it has nothing to show."""

_MOST_ANSWERS = 8


def _prompt_size(split: pl.DataFrame, everything: pl.DataFrame) -> Histogram:
    return histogram(split["prompt_chars"], scale=everything["prompt_chars"])


def _prompt_tokens(split: pl.DataFrame, everything: pl.DataFrame) -> Histogram | None:
    counted = split["tokens"].drop_nulls()
    return histogram(counted, scale=everything["tokens"]) if len(counted) else None


def _answers(split: pl.DataFrame, _: pl.DataFrame) -> Bars:
    counts = split.group_by("answer", "answer_hash").len()
    common = counts.sort("len", "answer", descending=[True, False]).head(_MOST_ANSWERS)
    # A handful of answers are most likely option letters, which read best in their own order.
    shown = common.sort("answer", "len") if counts.height <= _MOST_ANSWERS else common
    bars = [Bar(answer, rows) for answer, rows in shown.select("answer", "len").iter_rows()]
    return Bars(bars, split.height, f"{counts.height:,} distinct.")


PLOTS: dict[str, Plot] = {
    "Prompt length, in tokens": _prompt_tokens,
    "Prompt size, in characters": _prompt_size,
    "Most common answers": _answers,
}
