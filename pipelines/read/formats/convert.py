"""Converts a file to one of the two formats that can be cut into chunks: parquet or JSON Lines.

A file's first bytes say what it is, because names are often wrong.
"""

import codecs
import json
import uuid
from collections.abc import Iterable
from pathlib import Path

from rlprep.pipelines.errors import DataError, first_line, full_tmpdir_errors
from rlprep.pipelines.read.formats import arrow, jsonl, parquet
from rlprep.pipelines.read.formats.batch import Format
from rlprep.pipelines.read.formats.delimited import delimited_rows
from rlprep.pipelines.read.formats.json_documents import json_rows
from rlprep.pipelines.read.formats.options import ReadOptions, Warn
from rlprep.pipelines.read.formats.packed import check_unpacked, unpacked, unpacked_limit
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES, suffix_of
from rlprep.pipelines.read.formats.text import encoding_of
from rlprep.pipelines.source import Record

_HEAD_BYTES = 1 << 16
_JSON = (".json", ".jsonl", ".ndjson")
_REFUSED = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the data. Run `git lfs pull`",
    b"\xd0\xcf\x11\xe0": "it is an old or password-protected Excel file. Save it as xlsx or CSV",
    b"<!doctype html": "it is a web page, not the data",
    b"<html": "it is a web page, not the data",
}


@full_tmpdir_errors()
def readable(
    path: Path, name: str, reading: ReadOptions, scratch: Path, warn: Warn
) -> tuple[Path, Format]:
    limit = unpacked_limit(path, reading.max_unpacked_bytes)
    path, name = unpacked(path, name, limit, scratch)
    suffix = suffix_of(name)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for magic, cause in _REFUSED.items():
        if head[: len(magic)].lower() == magic.lower():
            raise DataError(cause)
    if head.startswith(arrow.MAGIC) or (suffix == ".arrow" and not head.startswith(b"PAR1")):
        return arrow.as_parquet(path, reading, limit, scratch), parquet
    if head.startswith(b"PAR1") or suffix == ".parquet":
        return path, parquet
    if head.startswith(b"PK\x03\x04"):
        # openpyxl is slow to import, and seldom needed.
        from rlprep.pipelines.read.formats.workbook import workbook_rows

        # A workbook stores a repeated text once, so its rows may be larger than its parts.
        return _as_json_lines(workbook_rows(path, reading, limit, warn), scratch, limit), jsonl
    encoding = encoding_of(head)
    if reading.encoding and encoding == "utf-8-sig" and not head.startswith(codecs.BOM_UTF8):
        encoding = reading.encoding
    try:
        return _from_text(path, head, suffix, encoding, reading, scratch, warn), jsonl
    except UnicodeError as error:
        raise DataError(f"it is not {encoding}: {first_line(error)}") from error


def _from_text(
    path: Path,
    head: bytes,
    suffix: str,
    encoding: str,
    reading: ReadOptions,
    scratch: Path,
    warn: Warn,
) -> Path:
    start = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if "\0" in start.partition("\n")[0] and suffix not in _JSON:
        raise DataError(f"it is not a {FORMAT_NAMES} file")
    is_json = suffix in _JSON or (suffix not in (".csv", ".tsv") and start.startswith(("{", "[")))
    # Undecodable bytes become lone surrogates, so that they spoil one row and not the file.
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as text:
        if not is_json:
            return _as_json_lines(delimited_rows(text, reading, suffix, warn), scratch)
        if (rows := json_rows(text, reading, suffix)) is not None:
            return _as_json_lines(rows, scratch)
        has_bare_returns = b"\r" in head.replace(b"\r\n", b"")[:-1]
        if encoding.startswith("utf-8") and not has_bare_returns:
            return path
        text.seek(0)
        lines = (line.rstrip("\r\n").encode(errors="surrogatepass") for line in text)
        return _as_json_lines(lines, scratch)


def _as_json_lines(
    rows: Iterable[Record | str | bytes], scratch: Path, limit: int | None = None
) -> Path:
    """Write a JSON Lines file from records, error strings and lines that are already JSON."""
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as file:
        for row in rows:
            if isinstance(row, str):
                row = jsonl.FAULT + " ".join(row.split()).encode(errors="replace")
            elif isinstance(row, dict):
                row = json.dumps(row, ensure_ascii=False).encode()
            file.write(row + b"\n")
            if limit:
                check_unpacked(file.tell(), limit)
    return path
