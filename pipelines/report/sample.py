"""Samples the rows for a report, so that its cost doesn't grow with the release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.dataset.drop import count_kinds
from rlprep.pipelines.stages.rejects import rejected_rows
from rlprep.pipelines.staging import Part, take
from rlprep.schemas.manifest import Reason

_MEASURED_ROWS = 10_000
_MEASURED_BYTES = 32 << 20
# Rows that lie apart would each cost a read, which adds up to most of a large release.
_STRETCHES = 100
_BYTES_AT_ONCE = 2 << 20
_SHOWN_ROWS = 3
_SHOWN_MESSAGES = 6
_SHOWN_CHARS = 1200
_ANSWER_CHARS = 60


@dataclass(frozen=True)
class RowSample:
    """The sampled rows of one split."""

    measures: pl.DataFrame
    """What the plots need of the sampled rows: the columns of `_measures`, and `tokens`."""
    shown: list[dict[str, Any]]
    rejected: list[dict[str, Any]]
    """The first few rows that were rejected for each reason."""
    unfit: Counter[str]
    """All the rows that `drop` rejected, counted by kind."""


def sample(parts: Sequence[Part], kept: pl.DataFrame, rejected: pl.DataFrame) -> RowSample:
    """`kept` and `rejected` are a split's keys, in order of `position`."""
    affordable = _MEASURED_BYTES * kept.height // int(kept["bytes"].sum())
    measured = _spread(kept, min(max(affordable, _SHOWN_ROWS), _MEASURED_ROWS))
    first = rejected.filter(pl.int_range(pl.len()).over("reason") < _SHOWN_ROWS)
    return RowSample(
        measures=pl.concat(map(_measures, _staged(parts, measured))).with_columns(
            tokens=measured.get_column("tokens", default=None)
        ),
        shown=[
            row for rows in _staged(parts, _spread(kept, _SHOWN_ROWS)) for row in _excerpts(rows)
        ],
        rejected=[
            row
            for keys in _slices(first)
            for row in pl.DataFrame(rejected_rows(parts, keys))
            .with_columns(_cut(pl.col(pl.String)))
            .to_dicts()
        ],
        unfit=count_kinds(rejected["detail"].filter(rejected["reason"] == Reason.UNFIT.value)),
    )


def _measures(rows: pl.DataFrame) -> pl.DataFrame:
    answer = pl.col("reward_model").struct["ground_truth"]
    lengths = pl.col("prompt").list.eval(pl.element().struct["content"].str.len_chars())
    return rows.select(
        "data_source",
        prompt_chars=lengths.list.sum(),
        answer=_cut(answer, _ANSWER_CHARS),
        # Tells apart long answers that start alike. It is never stored.
        answer_hash=answer.hash(),
    )


def _excerpts(rows: pl.DataFrame) -> list[dict[str, Any]]:
    info, message = pl.col("extra_info").struct, pl.element().struct
    messages = pl.struct(role=_cut(message["role"]), content=_cut(message["content"]))
    return rows.select(
        index=info["index"],
        origin=_cut(info["origin"]),
        prompt=pl.col("prompt").list.head(_SHOWN_MESSAGES).list.eval(messages),
        messages=pl.col("prompt").list.len(),
        ground_truth=_cut(pl.col("reward_model").struct["ground_truth"]),
    ).to_dicts()


def _cut(text: pl.Expr, limit: int = _SHOWN_CHARS) -> pl.Expr:
    # Concatenating copies the excerpt. A slice would keep the whole text in memory.
    mark = pl.when(text.str.len_chars() > limit).then(pl.lit("…")).otherwise(pl.lit(""))
    return text.str.head(limit) + mark


def _spread(keys: pl.DataFrame, count: int) -> pl.DataFrame:
    """Take up to `count` rows, evenly spread, from the middles of equal stretches."""
    count = min(count, keys.height)
    stretches = min(count, _STRETCHES)
    numbers = np.arange(count)
    # Each stretch also has an equal share of the rows that are passed over.
    middles = (numbers * stretches // count + 0.5) / stretches
    passed = np.ceil(middles * (keys.height - count))
    return keys[pl.Series(numbers + passed, dtype=pl.Int64)]


def _staged(parts: Sequence[Part], keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for run in _slices(keys):
        rows = take(parts, run["position"].to_numpy())
        yield pl.DataFrame(rows.select(["data_source", "prompt", "reward_model", "extra_info"]))


def _slices(keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return (keys[run] for run in bounded_slices(keys["bytes"].to_numpy(), _BYTES_AT_ONCE))
