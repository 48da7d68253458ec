"""Unpacks compressed files, and limits the size that any file may unpack to."""

import bz2
import gzip
import io
import lzma
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.read.formats.suffixes import suffix_of

UNPACKED_BYTES = 1 << 30
UNPACKED_RATIO = 200
"""By default, a file may unpack to `UNPACKED_BYTES`, or to this many times its size if more."""

_BLOCK_BYTES = 1 << 20
_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
_BINARY = (b"PAR1", b"PK\x03\x04", b"ARROW1", b"\xff\xff\xff\xff")


def unpacked_limit(path: Path, asked: int | None) -> int:
    return asked or max(UNPACKED_BYTES, UNPACKED_RATIO * path.stat().st_size)


def check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise DataError(
            f"it unpacks to over {limit:,} bytes. If that is meant, raise 'max_unpacked_bytes'"
        )


def unpacked(path: Path, name: str, limit: int, scratch: Path) -> tuple[Path, str]:
    """Return the path and name of the file's content, which is the file itself if not packed."""
    try:
        if not (packed := _open_packed(path, name)):
            return path, name
        with packed[0] as source, (copy := scratch / uuid.uuid4().hex).open("wb") as target:
            blocks = iter(partial(source.read, _BLOCK_BYTES), b"")
            for block in _with_bounded_rows(blocks, suffix_of(packed[1])):
                check_unpacked(target.tell() + len(block), limit)
                target.write(block)
    except _ERRORS as error:
        raise DataError(f"it can't be unpacked ({first_line(error)})") from error
    return copy, packed[1]


def _with_bounded_rows(blocks: Iterable[bytes], suffix: str) -> Iterator[bytes]:
    """Pass the blocks on, but stop at a row that no reader would take."""
    # A whole JSON document may stand on one line, so there a brace may end a row too.
    ends = b"\n\r" if suffix in (".csv", ".tsv") else b"\n\r}"
    line, length, is_text = 1, 0, None
    for block in blocks:
        is_text = not block.startswith(_BINARY) if is_text is None else is_text
        if is_text:
            last = max(map(block.rfind, ends))
            length = length + len(block) if last < 0 else len(block) - last - 1
            if length > MAX_ROW_BYTES:
                raise DataError(f"line {line} is {TOO_LARGE}")
            line += block.count(b"\n")
        yield block


def _open_packed(
    path: Path, name: str
) -> tuple[IO[bytes] | io.BufferedIOBase | pa.NativeFile, str] | None:
    with path.open("rb") as file:
        head = file.read(10)
    if head.startswith(b"\x1f\x8b"):
        return gzip.open(path), name
    if head.startswith(b"BZh") and head[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.open(path), name
    if head.startswith(b"\xfd7zXZ\0"):
        return lzma.open(path), name
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        return pa.input_stream(path, compression="zstd"), name
    if not head.startswith(b"PK\x03\x04"):
        return None
    with zipfile.ZipFile(path) as archive:
        names = [
            n
            for n in archive.namelist()
            if not n.endswith("/") and not n.startswith(("__MACOSX/", "."))
        ]
        if "[Content_Types].xml" in names:
            return None
        if len(names) != 1:
            raise DataError(
                f"it is an archive of {len(names)} files. Unpack it, or save it as xlsx or CSV"
            )
        return archive.open(names[0]), names[0]
