"""Write: store the selected rows as shards, and the rejected rows beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from rlprep.pipelines.rows.optional_columns import published
from rlprep.pipelines.stages.rejected_files import cut_rejected, rejected_file
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.select import Selection
from rlprep.pipelines.stages.shards import ROW_GROUP_BYTES, encoded, slices
from rlprep.pipelines.staging import Part, take
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import row_schema


@dataclass(frozen=True, eq=False)
class FileJob:
    split: str
    is_rejected: bool
    number: int
    keys: pl.DataFrame
    """The keys of the file's rows. In a mix, they include the `index` that each row is to get."""
    features: Sequence[str]
    committed: Sequence[DataFile] = ()
    """The split's rejected files, if the version is being written again."""


def plan_files(plan: Plan, selection: Selection) -> list[FileJob]:
    limit, committed = plan.recipe.shard_bytes, plan.history.manifest(selection.version)
    jobs = []
    for split, verdicts in selection.splits.items():
        kept = verdicts.kept
        if plan.recipe.mix:
            kept = kept.with_columns(index=pl.int_range(pl.len()))
        before = committed.splits[split].rejected_files if committed else ()
        rejected = cut_rejected(verdicts.rejected, limit, before)
        for is_rejected, files in (False, slices(kept, limit)), (True, rejected):
            jobs += [
                FileJob(split, is_rejected, number, keys, selection.features, before)
                for number, keys in enumerate(files)
            ]
    return jobs


def write(history: ReleaseHistory, version: str, parts: Sequence[Part], job: FileJob) -> DataFile:
    if job.is_rejected:
        data = rejected_file(parts, job.keys, job.committed)
    else:
        label, groups = f"{history.name}@{version}", slices(job.keys, ROW_GROUP_BYTES)
        data = encoded(row_schema(job.features), (_rows(parts, job, k, label) for k in groups))
    stem = f"{'rejected-' if job.is_rejected else ''}{job.split}-{job.number:05}"
    return history.add_file(version, stem, data, job.keys.height)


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
