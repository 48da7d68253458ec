"""Converts a file to one of the two formats that can be cut into chunks: parquet or JSON Lines.

A file's first bytes say what it is, because names are often wrong.
"""

import bz2
import codecs
import gzip
import io
import json
import lzma
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats import jsonl, parquet
from rlprep.pipelines.read.formats.batch import Format
from rlprep.pipelines.read.formats.delimited import delimited_rows
from rlprep.pipelines.read.formats.json_documents import is_json_lines, json_rows
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES, suffix_of
from rlprep.pipelines.read.formats.text import encoding_of
from rlprep.pipelines.source import Columns, Record

_HEAD_BYTES = 1 << 16
_JSON = (".json", ".jsonl", ".ndjson")
_UNPACK_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
_REFUSED = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the data. Run `git lfs pull`",
    b"\xd0\xcf\x11\xe0": "it is an old or password-protected Excel file. Save it as xlsx or CSV",
    b"\xff\xff\xff\xff": "it is an Arrow file. Export it with `to_parquet`",
    b"<!doctype html": "it is a web page, not the data",
    b"<html": "it is a web page, not the data",
}


@dataclass(frozen=True)
class ReadOptions:
    columns: Columns
    encoding: str | None = None
    sheet: str | None = None
    field: str | None = None
    column_names: tuple[str, ...] = ()
    separator: str | None = None
    skip_rows: int = 0
    max_unpacked_bytes: int | None = None


def readable(path: Path, name: str, reading: ReadOptions, scratch: Path) -> tuple[Path, Format]:
    path, name = _unpacked(path, name, scratch)
    suffix = suffix_of(name)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for magic, cause in _REFUSED.items():
        if head[: len(magic)].lower() == magic.lower():
            raise DataError(cause)
    if head.startswith(b"PAR1") or suffix == ".parquet":
        return path, parquet
    if head.startswith(b"PK\x03\x04"):
        # openpyxl is slow to import, and seldom needed.
        from rlprep.pipelines.read.formats.workbook import workbook_rows

        return _as_json_lines(workbook_rows(path, reading.columns, reading.sheet), scratch), jsonl
    encoding = encoding_of(head)
    if reading.encoding and encoding == "utf-8-sig" and not head.startswith(codecs.BOM_UTF8):
        encoding = reading.encoding
    try:
        return _from_text(path, head, suffix, encoding, reading.columns, scratch), jsonl
    except UnicodeError as error:
        raise DataError(f"it is not {encoding}: {first_line(error)}") from error


def _from_text(
    path: Path, head: bytes, suffix: str, encoding: str, columns: Columns, scratch: Path
) -> Path:
    start = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if "\0" in start.partition("\n")[0] and suffix not in _JSON:
        raise DataError(f"it is not a {FORMAT_NAMES} file")
    is_json = suffix in _JSON or (suffix not in (".csv", ".tsv") and start.startswith(("{", "[")))
    # Undecodable bytes become lone surrogates, so that they spoil one row and not the file.
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as text:
        if not is_json:
            return _as_json_lines(delimited_rows(text, columns, suffix), scratch)
        if not is_json_lines(text, columns):
            return _as_json_lines(json_rows(text), scratch)
        has_bare_returns = b"\r" in head.replace(b"\r\n", b"")[:-1]
        if encoding.startswith("utf-8") and not has_bare_returns:
            return path
        lines = (line.rstrip("\r\n").encode(errors="surrogatepass") for line in text)
        return _as_json_lines(lines, scratch)


def _as_json_lines(rows: Iterable[Record | str | bytes], scratch: Path) -> Path:
    """Write a JSON Lines file from records, error strings and lines that are already JSON."""
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as file:
        for row in rows:
            if isinstance(row, str):
                row = jsonl.FAULT + " ".join(row.split()).encode(errors="replace")
            elif isinstance(row, dict):
                row = json.dumps(row, ensure_ascii=False).encode()
            file.write(row + b"\n")
    return path


def _unpacked(path: Path, name: str, scratch: Path) -> tuple[Path, str]:
    try:
        if not (packed := _open_packed(path, name)):
            return path, name
        with packed[0] as source, (copy := scratch / uuid.uuid4().hex).open("wb") as target:
            shutil.copyfileobj(source, target, 1 << 20)
    except _UNPACK_ERRORS as error:
        raise DataError(f"it can't be unpacked ({first_line(error)})") from error
    return copy, packed[1]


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
