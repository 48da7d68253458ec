"""Input files in the store, of which a worker downloads only what its chunk needs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from rlprep.pipelines.cluster.scratch import StoreScratch
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.read.chunks import Fetched
from rlprep.pipelines.read.formats.batch import Span
from rlprep.pipelines.staging import scratch_errors, scratch_folder
from rlprep.schemas.manifest import InputFile

_PIECE_BYTES = 32 << 20
_TRAILER_BYTES = 8  # After a parquet footer: its length, and `PAR1`.


@dataclass(frozen=True)
class StoredCopy:
    scratch: StoreScratch
    pieces: Sequence[str]
    """The keys of the file's bytes, in order."""
    extents: Mapping[Span, Sequence[range]]
    """The bytes that reading a span touches."""

    @contextmanager
    def opened(self, spans: Iterable[Span]) -> Iterator[Path]:
        """A sparse file with those bytes in their places. To a reader it is the whole file."""
        with scratch_folder() as folder:
            with scratch_errors(), (path := folder / "excerpt").open("wb") as file:
                for extent in (extent for span in spans for extent in self.extents[span]):
                    file.seek(extent.start)
                    file.writelines(self._read(extent))
            yield path

    def verify(self) -> None:
        """There is nothing to do, because the original was checked right after it was copied."""

    def _read(self, extent: range) -> Iterator[bytes]:
        at = extent.start
        while at < extent.stop:
            piece, start = divmod(at, _PIECE_BYTES)
            size = min(_PIECE_BYTES - start, extent.stop - at)
            yield self.scratch.read(self.pieces[piece], start, start + size)
            at += size


def fetch_into(scratch: StoreScratch, member: Member, file: InputFile) -> Fetched:
    """Fetch and cut a file on this machine, and leave it in the store in its readable format."""
    with scratch_folder() as folder:
        fetched = member.fetch(folder, file)
        with fetched.named(), fetched.copy.opened(fetched.spans) as path, path.open("rb") as data:
            pieces = [scratch.put(piece) for piece in iter(partial(data.read, _PIECE_BYTES), b"")]
            extents = (
                _parquet_extents(path, fetched.spans)
                if fetched.is_parquet
                else {span: [range(span.start, span.stop)] for span in fetched.spans}
            )
    fetched.copy.verify()
    return replace(fetched, copy=StoredCopy(scratch, pieces, extents))


def _parquet_extents(path: Path, spans: Sequence[Span]) -> dict[Span, list[range]]:
    metadata, size = pq.read_metadata(path), path.stat().st_size
    footer = range(size - metadata.serialized_size - _TRAILER_BYTES, size)

    def row_groups(span: Span) -> range:
        groups = map(metadata.row_group, range(span.start, span.stop))
        columns = [group.column(n) for group in groups for n in range(group.num_columns)]
        # A dictionary comes before its data. Writers mark a missing one with null or with 0.
        starts = [column.dictionary_page_offset or column.data_page_offset for column in columns]
        stops = [at + c.total_compressed_size for at, c in zip(starts, columns, strict=True)]
        return range(min(starts, default=0), min(max(stops, default=0), size))

    return {span: [row_groups(span), footer] for span in spans}
