"""Rejected rows, in the form that is stored beside a release and as quoted in a message."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.staging import Part, take
from rlprep.schemas.row import MATCH, MATCH_TEXTS, REJECTED_ROW

_SLICE_BYTES = 16 << 20
_OWN = ("split", "origin", "question", "answer", "row_id")


def rejected_rows(parts: Sequence[Part], rejected: pl.DataFrame) -> pa.Table:
    """The staged rows that these keys name, with their reasons and what `with_matches` added."""
    rows = take(parts, rejected["position"].to_numpy()).flatten()
    columns = {
        **{name: rejected[name].to_arrow() for name in ("row", "reason", "detail")},
        **{name: rows[f"extra_info.{name}"] for name in _OWN},
        "ground_truth": rows["reward_model.ground_truth"],
        **dict.fromkeys(MATCH, pa.nulls(rejected.height)),
    }
    if "match_origin" in rejected.columns:
        columns["match_origin"] = rejected["match_origin"].to_arrow()
        for name, own in MATCH_TEXTS.items():
            text = rejected[name].fill_null("")
            own_text = pl.DataFrame(pa.table({own: columns[own]}))[own]
            is_implied = text.eq_missing(own_text) | rejected["match_origin"].is_null()
            columns[name] = text.set(is_implied, None).to_arrow()
    return pa.table(columns).select(REJECTED_ROW.names).cast(REJECTED_ROW)


def matched(rejected: pl.DataFrame) -> pl.DataFrame:
    """The `position` and `bytes` of the rows that these rows matched, in order and once each."""
    keys = rejected.select(position="match", bytes="match_bytes").drop_nulls()
    return keys.unique("position").sort("position")


def with_matches(parts: Sequence[Part], rejected: pl.DataFrame) -> pl.DataFrame:
    """Add the texts of each `match`. Each is read once, and its rows share it in memory."""
    keys, found = matched(rejected), []
    if keys.is_empty():
        return rejected
    texts = ["extra_info.origin", "extra_info.question", "reward_model.ground_truth"]
    for run in bounded_slices(keys["bytes"].to_numpy(), _SLICE_BYTES):
        rows = take(parts, keys["position"][run].to_numpy()).flatten()
        found.append(pl.DataFrame(rows.select(texts).rename_columns(list(MATCH))))
    matches = pl.concat(found).with_columns(match=keys["position"])
    joined = rejected.join(matches, on="match", how="left", maintain_order="left")
    return joined.with_columns(pl.coalesce(f"^{name}(?:_right)?$").alias(name) for name in MATCH)


def examples(rows: pa.Table) -> list[str]:
    return [
        f"  row {row['row']}: {row['detail']}"
        + (f"\n    {excerpt(row['question'])}" if (row["question"] or "").strip() else "")
        for row in rows.to_pylist()
    ]
