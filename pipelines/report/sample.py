"""Samples the rows for a report, so that its cost doesn't grow with the release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.dataset.filters.drop import count_kinds
from rlprep.pipelines.report.thumbnails import thumbnail
from rlprep.pipelines.stages.rejects import rejected_rows, with_matches
from rlprep.pipelines.staging import Part, take
from rlprep.pipelines.store.frames import WHOLE_MATCHES
from rlprep.schemas.manifest import Reason

_COLUMNS = ["data_source", "prompt", "reward_model", "extra_info"]
_MEASURED_ROWS = 10_000
_MEASURED_BYTES = 32 << 20
# Rows that lie apart would each cost a read, which adds up to most of a large release.
_STRETCHES = 100
_BYTES_AT_ONCE = 2 << 20
_SHOWN_ROWS = 3
_SHOWN_MESSAGES = 6
_SHOWN_IMAGES = 4
WHOLE_CHARS = 8000
"""The report shows a cell of this length whole, and only the start of a longer one."""
# A code row's tests can only be read from the whole of their JSON.
_TRUTH_CHARS = 1 << 20
_ANSWER_CHARS = 60


@dataclass(frozen=True)
class RowSample:
    """The sampled rows of one split."""

    measures: pl.DataFrame
    """What the plots need of the sampled rows: the columns of `measures_of`, and `tokens`."""
    shown: list[dict[str, Any]]
    rejected: list[dict[str, Any]]
    """The first few rows that were rejected for each reason."""
    unfit: Counter[str]
    """All the rows that `drop` rejected, counted by kind."""
    is_even: bool = True
    """Whether the measured rows are evenly spaced."""


def sample(parts: Sequence[Part], kept: pl.DataFrame, rejected: pl.DataFrame) -> RowSample:
    """`kept` and `rejected` are a split's keys, in order of `position`."""
    affordable = _MEASURED_BYTES * kept.height // int(kept["bytes"].sum())
    measured = spread(kept, min(max(affordable, _SHOWN_ROWS), _MEASURED_ROWS))
    first = first_of_each_reason(rejected)
    return RowSample(
        measures=pl.concat(map(measures_of, _staged(parts, measured))).with_columns(
            tokens=measured.get_column("tokens", default=None)
        ),
        shown=[
            row
            for rows in _staged(parts, spread(kept, _SHOWN_ROWS), "images")
            for row in excerpts(rows)
        ],
        rejected=[
            row
            for keys in _slices(first)
            for row in rejected_excerpts(
                pl.DataFrame(rejected_rows(parts, with_matches(parts, keys)))
            )
        ],
        unfit=count_unfit(rejected),
    )


def count_unfit(rejected: pl.DataFrame) -> Counter[str]:
    return count_kinds(rejected["detail"].filter(rejected["reason"] == Reason.UNFIT.value))


def first_of_each_reason(rejected: pl.DataFrame) -> pl.DataFrame:
    return rejected.filter(pl.int_range(pl.len()).over("reason") < _SHOWN_ROWS)


def measures_of(rows: pl.DataFrame) -> pl.DataFrame:
    answer = pl.col("reward_model").struct["ground_truth"]
    lengths = pl.col("prompt").list.eval(pl.element().struct["content"].str.len_chars())
    return rows.select(
        "data_source",
        prompt_chars=lengths.list.sum(),
        answer=_cut(answer, _ANSWER_CHARS),
        # Tells apart long answers that start alike. It is never stored.
        answer_hash=answer.hash(),
    )


def excerpts(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Published rows with their long texts cut, their count of `messages`, and `thumbnails`."""
    info, message = pl.col("extra_info").struct, pl.element().struct
    messages = pl.struct(role=_cut(message["role"]), content=_cut(message["content"]))
    truth = _cut(pl.col("reward_model").struct["ground_truth"], _TRUTH_CHARS)
    texts = (_cut(info[name]) for name in ("origin", "scorer", "meta"))
    shown = rows.select(
        "data_source",
        prompt=pl.col("prompt").list.head(_SHOWN_MESSAGES).list.eval(messages),
        messages=pl.col("prompt").list.len(),
        reward_model=pl.struct(ground_truth=truth),
        extra_info=pl.struct(info["index"], *texts),
    ).to_dicts()
    images = rows["images"].to_list() if "images" in rows.columns else [None] * rows.height
    for row, own in zip(shown, images, strict=True):
        row["thumbnails"] = [thumbnail(image["bytes"]) for image in (own or ())[:_SHOWN_IMAGES]]
    return shown


def rejected_excerpts(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Rejected rows, as they are stored, with their matches filled in and their long texts cut."""
    truths = pl.selectors.ends_with("ground_truth")
    cut = (_cut(truths, _TRUTH_CHARS), _cut(pl.selectors.string() - truths))
    return rows.with_columns(WHOLE_MATCHES).with_columns(cut).to_dicts()


def _cut(text: pl.Expr, limit: int = WHOLE_CHARS) -> pl.Expr:
    # Concatenating copies the excerpt. A slice would keep the whole text in memory.
    mark = pl.when(text.str.len_chars() > limit).then(pl.lit("…")).otherwise(pl.lit(""))
    return text.str.head(limit) + mark


def spread(keys: pl.DataFrame, count: int) -> pl.DataFrame:
    """Take up to `count` rows, evenly spread, from the middles of equal stretches."""
    count = min(count, keys.height)
    stretches = min(count, _STRETCHES)
    numbers = np.arange(count)
    # Each stretch also has an equal share of the rows that are passed over.
    middles = (numbers * stretches // count + 0.5) / stretches
    passed = np.ceil(middles * (keys.height - count))
    return keys[pl.Series(numbers + passed, dtype=pl.Int64)]


def _staged(parts: Sequence[Part], keys: pl.DataFrame, *optional: str) -> Iterator[pl.DataFrame]:
    for run in _slices(keys):
        rows = take(parts, run["position"].to_numpy())
        yield pl.DataFrame(
            rows.select([*_COLUMNS, *(n for n in optional if n in rows.column_names)])
        )


def _slices(keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return (keys[run] for run in bounded_slices(keys["bytes"].to_numpy(), _BYTES_AT_ONCE))
