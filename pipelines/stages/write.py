"""Write: store the selected rows as shards, and the rejected rows beside them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.rows.optional_columns import published
from rlprep.pipelines.stages.rejects import rejected_rows, with_matches
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.select import Selection
from rlprep.pipelines.staging import Part, take
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.parquet import parquet_writer
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import FIRST_REJECTED_ROW, MATCH_TEXTS, REJECTED_ROW, row_schema

# A writer holds one row group uncompressed, and a row group of 2 GiB would fail to load.
_ROW_GROUP_BYTES = 16 << 20
# Room in each row for `dataset_version` and filled-in groups, or for a rejected row's detail.
_LATE_BYTES = 256


@dataclass(frozen=True, eq=False)
class FileJob:
    split: str
    is_rejected: bool
    number: int
    keys: pl.DataFrame
    """The keys of the file's rows. In a mix, they include the `index` that each row is to get."""
    features: Sequence[str]


def plan_files(plan: Plan, selection: Selection) -> list[FileJob]:
    def numbered(kept: pl.DataFrame) -> pl.DataFrame:
        return kept.with_columns(index=pl.int_range(pl.len())) if plan.recipe.mix else kept

    return [
        FileJob(split, is_rejected, number, keys, selection.features)
        for split, verdicts in selection.splits.items()
        for is_rejected, rows in ((False, numbered(verdicts.kept)), (True, verdicts.rejected))
        for number, keys in enumerate(_cut(rows, plan.recipe.shard_bytes))
    ]


def write(history: ReleaseHistory, version: str, parts: Sequence[Part], job: FileJob) -> DataFile:
    if job.is_rejected:
        data = _rejected_file(history, version, parts, job.keys)
    else:
        label, groups = f"{history.name}@{version}", _cut(job.keys, _ROW_GROUP_BYTES)
        data = _parquet(row_schema(job.features), (_rows(parts, job, k, label) for k in groups))
    stem = f"{'rejected-' if job.is_rejected else ''}{job.split}-{job.number:05}"
    return history.add_file(version, stem, data, job.keys.height)


def _rejected_file(
    history: ReleaseHistory, version: str, parts: Sequence[Part], keys: pl.DataFrame
) -> bytes:
    def encoded(schema: pa.Schema, rows: pl.DataFrame) -> bytes:
        groups = (rejected_rows(parts, each) for each in _cut(rows, _ROW_GROUP_BYTES))
        return _parquet(schema, (group.select(schema.names) for group in groups))

    if committed := history.manifest(version):
        # A lost file must come back byte for byte, even if it was written with fewer columns.
        data = encoded(FIRST_REJECTED_ROW, keys)
        if hashlib.sha256(data).hexdigest() in {file.sha256 for file in committed.files}:
            return data
    # A match may be far larger than the row itself.
    texts = pl.selectors.by_name(*MATCH_TEXTS, require_all=False).str.len_bytes()
    sized = with_matches(parts, keys).with_columns(bytes=pl.max_horizontal("bytes", texts))
    return encoded(REJECTED_ROW, sized)


def _parquet(schema: pa.Schema, row_groups: Iterable[pa.Table]) -> bytes:
    sink = pa.BufferOutputStream()
    with parquet_writer(sink, schema) as writer:
        for rows in row_groups:
            writer.write_table(rows)
    return sink.getvalue().to_pybytes()


def _cut(keys: pl.DataFrame, limit: int) -> Iterator[pl.DataFrame]:
    return (keys[run] for run in bounded_slices(keys["bytes"].to_numpy() + _LATE_BYTES, limit))


def _rows(
    parts: Sequence[Part], job: FileJob, keys: pl.DataFrame, dataset_version: str
) -> pa.Table:
    batches, done = [], 0
    for batch in take(parts, keys["position"].to_numpy()).to_batches():
        late: dict[str, object] = {"dataset_version": pa.repeat(dataset_version, len(batch))}
        if "index" in keys.columns:
            late["index"] = keys["index"].slice(done, len(batch)).to_arrow()
        batches.append(published(batch, job.features, late))
        done += len(batch)
    return pa.Table.from_batches(batches)
