"""Opens a release's parquet file so that only the parts that are read get fetched.

Part of a file can't be compared with its checksum, which is left to `rlprep verify`.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import DataFile

_BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class _Stored:
    url: str
    file: DataFile
    release: Release = field(compare=False)


@contextmanager
def open_parquet(release: Release, file: DataFile) -> Iterator[pq.ParquetFile]:
    history, version = release.history, release.manifest.version
    stored = _Stored(history.url(version, file.name), file, release)
    is_local = isinstance(history.objects, LocalObjects)
    try:
        source = pa.OSFile(stored.url, "r") if is_local else pa.PythonFile(_Remote(stored), "r")
        with source:
            parquet = pq.ParquetFile(source, pre_buffer=False)
            if parquet.metadata.num_rows != file.rows:
                raise history.damaged(version, file)
            yield parquet
    except (OSError, pa.ArrowException) as error:
        _block.cache_clear()  # The file may be restored.
        raise history.damaged(version, file) from error


@lru_cache(48)
def _block(stored: _Stored, number: int) -> bytes:
    start, version = number * _BLOCK_BYTES, stored.release.manifest.version
    stop = min(start + _BLOCK_BYTES, stored.file.bytes)
    return stored.release.history.read_range(version, stored.file, start, stop)


class _Remote(io.RawIOBase):
    def __init__(self, stored: _Stored) -> None:
        self._stored, self._at = stored, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._stored.file.bytes)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        end, parts = self._stored.file.bytes, []
        stop = end if size < 0 else min(end, self._at + size)
        while self._at < stop:
            number, offset = divmod(self._at, _BLOCK_BYTES)
            parts.append(_block(self._stored, number)[offset : offset + stop - self._at])
            self._at += len(parts[-1])
        return b"".join(parts)
