"""Stages rows in the store as small compressed blocks, so that reading a few rows is cheap."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.cluster.scratch import StoreScratch
from rlprep.pipelines.staging import rows_at

_BLOCK_BYTES = 128 << 10
# To read past this many unwanted blocks takes about as long as another request.
_GAP_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class StoredPart:
    is_remote: ClassVar[bool] = True

    scratch: StoreScratch
    key: str
    rows: int
    block_rows: int
    offsets: NDArray[np.int64]
    """Where each block starts, and where the last one ends."""

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        blocks, places = np.unique(wanted // self.block_rows, return_inverse=True)
        runs = np.split(blocks, np.flatnonzero(np.diff(blocks) > _GAP_BLOCKS) + 1)
        rows = pa.concat_tables(table for run in runs for table in self._read(run))
        return rows_at(rows.combine_chunks(), places * self.block_rows + wanted % self.block_rows)

    def _read(self, blocks: NDArray[np.integer]) -> list[pa.Table]:
        first, last = int(self.offsets[blocks[0]]), int(self.offsets[blocks[-1] + 1])
        data = self.scratch.read(self.key, first, last)
        bounds = zip(self.offsets[blocks] - first, self.offsets[blocks + 1] - first, strict=True)
        return [_unpacked(data[start:stop]) for start, stop in bounds]


def spill_to_store(scratch: StoreScratch, rows: pa.Table) -> StoredPart:
    block_rows = max(rows.num_rows * _BLOCK_BYTES // max(rows.nbytes, 1), 1)
    blocks = [_packed(rows.slice(at, block_rows)) for at in range(0, rows.num_rows, block_rows)]
    offsets = np.cumsum([0, *map(len, blocks)])
    return StoredPart(scratch, scratch.put(b"".join(blocks)), rows.num_rows, block_rows, offsets)


def _packed(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as stream:
        stream.write_table(rows)
    return pa.compress(sink.getvalue(), "zstd", asbytes=True)


def _unpacked(block: bytes) -> pa.Table:
    with pa.CompressedInputStream(pa.BufferReader(block), "zstd") as stream:
        return pa.ipc.open_stream(stream.read()).read_all()
