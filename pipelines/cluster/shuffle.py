"""Staging rows again, in the order of publication.

A shuffled shard has rows from every part, so each writer would download nearly all of them.
Instead, each stretch of parts is read once and sorted. A writer then needs one range of each.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.staging import Part, take

_SORTED_BYTES = 128 << 20


def shuffle(
    workers: Runner,
    spill: Callable[[pa.Table], Part],
    parts: Sequence[Part],
    jobs: Sequence[FileJob],
) -> tuple[list[Part], list[FileJob]]:
    """Return the old parts followed by the new ones, and the jobs with updated row positions."""
    scattered = [job for job in jobs if not job.keys["position"].is_sorted()]
    if not scattered:
        return list(parts), list(jobs)
    keys = pl.concat(job.keys.select("position", "bytes") for job in scattered)
    positions = keys["position"].to_numpy()
    by_position = np.argsort(positions, kind="stable")
    runs = bounded_slices(keys["bytes"].to_numpy()[by_position], _SORTED_BYTES)
    stretches = [np.sort(by_position[run]) for run in runs]
    added = workers.map(
        "shuffle", partial(_spill_again, spill, parts), [positions[each] for each in stretches]
    )

    moved = np.empty(len(positions), np.int64)
    moved[np.concatenate(stretches)] = sum(part.rows for part in parts) + np.arange(len(moved))
    ends = np.cumsum([job.keys.height for job in scattered])
    reordered = {
        job: replace(job, keys=job.keys.with_columns(position=new))
        for job, new in zip(scattered, np.split(moved, ends[:-1]), strict=True)
    }
    return [*parts, *added], [reordered.get(job, job) for job in jobs]


def _spill_again(
    spill: Callable[[pa.Table], Part], parts: Sequence[Part], positions: NDArray[np.integer]
) -> Part:
    return spill(take(parts, positions))
