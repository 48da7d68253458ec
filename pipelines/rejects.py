"""Rejected rows: as they are kept beside a release, read back, and quoted in a message."""

import io
from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import UsageError, suggestion
from pipelines.staging import Part, take
from pipelines.store.release import Release
from schemas.manifest import Reason
from schemas.row import REJECTED_ROW


def rejected_rows(parts: Sequence[Part], rejected: pl.DataFrame) -> pa.Table:
    """The staged rows that these keys name, with their reasons."""
    rows = take(parts, rejected["position"].to_numpy()).flatten()
    columns = {
        **{name: rejected[name].to_arrow() for name in ("row", "reason", "detail")},
        **{name: rows[f"extra_info.{name}"] for name in ("split", "origin", "question", "answer")},
        "ground_truth": rows["reward_model.ground_truth"],
    }
    return pa.table(columns).select(REJECTED_ROW.names).cast(REJECTED_ROW)


def read_rejected(
    release: Release, splits: Sequence[str] = (), reasons: Sequence[Reason] = ()
) -> tuple[int, Iterator[dict[str, object]]]:
    """How many rejected rows match, and the rows. Files are read only as far as these are."""
    manifest = release.manifest
    for name in splits:
        if name not in manifest.splits:
            raise UsageError(
                f"{release.label} has no split {name!r}.{suggestion(name, manifest.splits)} "
                f"It has: {', '.join(manifest.splits)}."
            )
    wanted = set(reasons or Reason)
    chosen = [split for name, split in manifest.splits.items() if not splits or name in splits]

    def rows() -> Iterator[dict[str, object]]:
        for file in (file for split in chosen for file in split.rejected_files):
            data = io.BytesIO(release.shelf.read_file(manifest.version, file))
            for batch in pq.ParquetFile(data).iter_batches(1024):
                yield from (row for row in batch.to_pylist() if row["reason"] in wanted)

    return sum(split.rejected.get(reason, 0) for split in chosen for reason in wanted), rows()


def examples(rows: pa.Table) -> list[str]:
    return [
        f"  row {row['row']}: {row['detail']}"
        + (f"\n    {excerpt(row['question'])}" if (row["question"] or "").strip() else "")
        for row in rows.to_pylist()
    ]


def excerpt(text: str, width: int = 90) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: width * 10].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
