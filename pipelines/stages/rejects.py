"""Rejected rows, in the form that is stored beside a release and as quoted in a message."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.staging import Part, take
from rlprep.schemas.row import REJECTED_ROW


def rejected_rows(parts: Sequence[Part], rejected: pl.DataFrame) -> pa.Table:
    """The staged rows that these keys name, with their reasons."""
    rows = take(parts, rejected["position"].to_numpy()).flatten()
    columns = {
        **{name: rejected[name].to_arrow() for name in ("row", "reason", "detail")},
        **{name: rows[f"extra_info.{name}"] for name in ("split", "origin", "question", "answer")},
        "ground_truth": rows["reward_model.ground_truth"],
    }
    return pa.table(columns).select(REJECTED_ROW.names).cast(REJECTED_ROW)


def examples(rows: pa.Table) -> list[str]:
    return [
        f"  row {row['row']}: {row['detail']}"
        + (f"\n    {excerpt(row['question'])}" if (row["question"] or "").strip() else "")
        for row in rows.to_pylist()
    ]
