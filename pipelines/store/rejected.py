"""Reading back the rows that a release left out."""

import io
from collections.abc import Iterator, Sequence

import pyarrow.parquet as pq

from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import Reason


def read_rejected(
    release: Release, splits: Sequence[str] = (), reasons: Sequence[Reason] = ()
) -> tuple[int, Iterator[dict[str, object]]]:
    """How many rejected rows match, and those rows. The files are read lazily."""
    manifest = release.manifest
    for name in splits:
        release.split(name)
    wanted = set(reasons or Reason)
    chosen = [split for name, split in manifest.splits.items() if not splits or name in splits]

    def rows() -> Iterator[dict[str, object]]:
        for file in (file for split in chosen for file in split.rejected_files):
            data = io.BytesIO(release.history.read_file(manifest.version, file))
            for batch in pq.ParquetFile(data).iter_batches(1024):
                yield from (row for row in batch.to_pylist() if row["reason"] in wanted)

    return sum(split.rejected.get(reason, 0) for split in chosen for reason in wanted), rows()
