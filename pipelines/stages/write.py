"""Write: the selected rows as shards, and the rejected ones beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import polars as pl
import pyarrow as pa

from pipelines.parquet_writer import parquet_writer
from pipelines.rejects import rejected_rows
from pipelines.runs import bounded_runs
from pipelines.stages.select import Selection
from pipelines.staging import Part, take
from pipelines.store.shelf import Shelf
from schemas.manifest import DataFile
from schemas.row import REJECTED_ROW, ROW

# Far below the 2 GiB at which a row group fails to load, and all that a writer holds unpacked.
_ROW_GROUP_BYTES = 16 << 20
# Room in each row for `dataset_version`, or for a rejected row's detail.
_LATE_BYTES = 256


@dataclass(frozen=True, eq=False)
class FileJob:
    split: str
    is_rejected: bool
    number: int
    keys: pl.DataFrame
    parts: Sequence[Part]


def plan_files(selection: Selection, shard_bytes: int) -> list[FileJob]:
    return [
        FileJob(split, is_rejected, number, keys, selection.parts)
        for split, verdicts in selection.splits.items()
        for is_rejected, rows in ((False, verdicts.kept), (True, verdicts.rejected))
        for number, keys in enumerate(_cut(rows, shard_bytes))
    ]


def write(shelf: Shelf, version: str, job: FileJob) -> DataFile:
    sink = pa.BufferOutputStream()
    schema = REJECTED_ROW if job.is_rejected else ROW
    with parquet_writer(sink, schema) as writer:
        for keys in _cut(job.keys, _ROW_GROUP_BYTES):
            if job.is_rejected:
                writer.write_table(rejected_rows(job.parts, keys))
            else:
                rows = take(job.parts, keys["position"].to_numpy())
                writer.write_table(_stamped(rows, f"{shelf.name}@{version}"))
    stem = f"{'rejected-' if job.is_rejected else ''}{job.split}-{job.number:05}"
    return shelf.add_file(version, stem, sink.getvalue().to_pybytes(), job.keys.height)


def _cut(keys: pl.DataFrame, limit: int) -> Iterator[pl.DataFrame]:
    return (keys[run] for run in bounded_runs(keys["bytes"].to_numpy() + _LATE_BYTES, limit))


def _stamped(rows: pa.Table, dataset_version: str) -> pa.Table:
    batches = []
    for batch in rows.to_batches():
        info = cast(pa.StructArray, batch["extra_info"])
        fields = dict(zip(info.type.names, info.flatten(), strict=True))
        fields["dataset_version"] = pa.repeat(dataset_version, len(batch))
        stamped = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        place = batch.schema.get_field_index("extra_info")
        batches.append(batch.set_column(place, "extra_info", stamped))
    return pa.Table.from_batches(batches)
