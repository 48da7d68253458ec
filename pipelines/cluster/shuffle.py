"""Staging rows again, in the order of publication.

A shuffled shard has rows from every part, so each writer would download nearly all of them.
Instead, each stretch of parts is read once and sorted. A writer then needs one range of each.
The same goes for the rows that a file of rejected rows quotes as matches.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.stages.rejects import matched
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.staging import Part, Spill, take

_SORTED_BYTES = 128 << 20
# Matches stay where they are if they lie within this many rows for each row of their file.
_NEAR = 4


def shuffle(
    workers: Runner,
    spill: Spill,
    parts: Sequence[Part],
    jobs: Sequence[FileJob],
) -> tuple[list[Part], list[FileJob]]:
    """Return the old parts followed by the new ones, and the jobs with updated row positions."""
    scattered = [job for job in jobs if not job.keys["position"].is_sorted()]
    wanted = {job: job.keys.select("position", "bytes") for job in scattered}
    far = [job for job in jobs if job.is_rejected and _has_far_matches(job)]
    if len(far) > 1:  # A single writer reads each part only once in any case.
        wanted |= {job: matched(job.keys) for job in far}
    if not wanted:
        return list(parts), list(jobs)
    keys = pl.concat(wanted.values())
    positions = keys["position"].to_numpy()
    by_position = np.argsort(positions, kind="stable")
    runs = bounded_slices(keys["bytes"].to_numpy()[by_position], _SORTED_BYTES)
    stretches = [np.sort(by_position[run]) for run in runs]
    added = workers.map(
        "shuffle", partial(_spill_again, spill, parts), [positions[each] for each in stretches]
    )

    moved = np.empty(len(positions), np.int64)
    moved[np.concatenate(stretches)] = sum(part.rows for part in parts) + np.arange(len(moved))
    ends = np.cumsum([rows.height for rows in wanted.values()])
    reordered = {}
    for (job, old), new in zip(wanted.items(), np.split(moved, ends[:-1]), strict=True):
        if job.is_rejected:
            match = pl.col("match").replace_strict(old["position"], pl.Series(new))
            reordered[job] = replace(job, keys=job.keys.with_columns(match))
        else:
            reordered[job] = replace(job, keys=job.keys.with_columns(position=new))
    return [*parts, *added], [reordered.get(job, job) for job in jobs]


def _has_far_matches(job: FileJob) -> bool:
    span: int | None = job.keys.select(pl.max("match") - pl.min("match")).item()
    return (span or 0) > _NEAR * job.keys.height


def _spill_again(spill: Spill, parts: Sequence[Part], positions: NDArray[np.integer]) -> Part:
    return spill(take(parts, positions))
