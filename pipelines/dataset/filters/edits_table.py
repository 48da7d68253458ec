"""Reads and writes the table that the key `edits` names."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rlprep.pipelines.errors import DataError, UsageError, excerpt
from rlprep.pipelines.kinds.base import unquoted
from rlprep.pipelines.read.chunks import fetch, numbered_chunks
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.formats.text import decoded
from rlprep.pipelines.read.repos.files import Files, local_path
from rlprep.pipelines.source import ANY, Columns, IfPresent
from rlprep.schemas.manifest import InputFile

_COLUMNS: Columns = {
    "row_id": pl.String,
    "action": pl.String,
    "answer": IfPresent(ANY),  # It may be a list of answers.
    "note": IfPresent(pl.String),
}
_ID = re.compile(r"[0-9a-f]{32}")
_NUMBER = re.compile(r"[0-9][0-9.,]*(?:e[+-]?[0-9]+)?|inf|#num!")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_ERROR_CELL = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)")
# A spreadsheet would take these for a formula, or round an id. An apostrophe keeps them text.
_NEEDS_APOSTROPHE = re.compile(r"'*(?:\s*[-=+@]|(?=.{32}$)[0-9]+e?[0-9]+$)")


@dataclass(frozen=True)
class Edit:
    row_id: str
    answer: str | None
    """The right answer, or None for a ban."""
    note: str
    line: str
    """Where it stands in its file, such as `line 3`."""


@dataclass(frozen=True)
class EditsTable:
    path: str
    sha256: str
    edits: Mapping[str, Edit]
    """By `row_id`."""
    warnings: tuple[str, ...]


def write_edits(path: Path, lines: Iterable[Mapping[str, object]]) -> None:
    """Write a table of edits as CSV. Keys besides the four columns become further columns."""
    path.write_text(_csv(lines), encoding="utf-8", newline="")


def reviewed_csv(lines: Iterable[Mapping[str, object]]) -> str:
    """The text of such a table, if a build would accept each line. A row's last line counts."""
    by_row = {}
    for number, line in enumerate(lines, start=1):
        # No reader takes a NUL, and UTF-8 can't hold a lone surrogate.
        cells = {k: _UNWRITABLE.sub("\ufffd", str(v)) for k, v in line.items() if v is not None}
        try:
            edit = _edit("", *(cells.get(name, "").strip() for name in _COLUMNS))
        except ValueError as error:
            raise UsageError(f"Edit {number} can't be used: {error}.") from None
        by_row[edit.row_id] = cells
    return _csv(by_row.values())


def _csv(lines: Iterable[Mapping[str, object]]) -> str:
    rows = [{k: _kept_as_text("" if v is None else str(v)) for k, v in x.items()} for x in lines]
    names = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    writer = csv.DictWriter(text := io.StringIO(), list(names))
    writer.writeheader()
    writer.writerows(rows)
    # Without a byte-order mark, Excel reads the file in the system's own encoding.
    return f"\ufeff{text.getvalue()}"


def _kept_as_text(cell: str) -> str:
    return f"'{cell}" if _NEEDS_APOSTROPHE.match(cell) else cell


def _as_typed(cell: str) -> str:
    return cell.removeprefix("'") if _NEEDS_APOSTROPHE.match(cell) else cell


def read_edits(place: str, scratch: Path, encoding: str | None = None) -> EditsTable:
    """`encoding` is for a file that is not Unicode."""
    if (local := local_path(place)) and not local.is_file():
        raise DataError(f"{local}, which the key 'edits' names, is no file. Check its path.")
    files = Files({"edits": place}, scratch)
    path, *others = files.sizes
    if others:
        raise DataError(f"{place}, which the key 'edits' names, is several files. Name one.")
    digest = files.sha256(path)
    file = InputFile(path=path, split="edits", bytes=files.sizes[path], sha256=digest)
    content = files.open(path).read_bytes()
    text = content.decode("latin-1") if b"\0" not in content else ""
    with suppress(ValueError):
        text, encoding = decoded(content), None
    fetched = fetch(files, file, ReadOptions(_COLUMNS, encoding=encoding), scratch)
    batches = (batch for chunk in numbered_chunks([fetched]) for batch in chunk.batches(_COLUMNS))
    texts = "row_id", "action", unquoted(pl.col("answer")), "note"
    rows = (
        (row, None if batch.faults is None else batch.faults[at])
        for batch in batches
        for at, row in enumerate(batch.rows.select(*texts).iter_rows())
    )
    edits: dict[str, Edit] = {}
    lines = enumerate(re.split(r"\r\n?|\n", text), start=1)
    for count, (row, fault) in enumerate(rows, start=1):
        cells = [_as_typed((cell or "").strip()) for cell in row]
        if fault:
            place = "" if re.search(r"lines? [0-9]", fault) else f", data row {count}"
            raise DataError(f"Can't read the edits in {path}{place}: {fault.rstrip('.')}.")
        if not any(cells[:3]):
            continue
        line = _line_of(next(filter(None, cells)), lines) or f"data row {count}"
        try:
            edit = _edit(line, *cells)
            if (first := edits.setdefault(edit.row_id, edit)).answer != edit.answer:
                raise ValueError(f"it contradicts {first.line} about {edit.row_id}. Keep one")
        except ValueError as error:
            raise DataError(f"{path}, {line}: {error}.") from None
    files.verify(file)
    return EditsTable(path, digest, edits, fetched.warnings)


def _line_of(cell: str, lines: Iterator[tuple[int, str]]) -> str | None:
    """The readers keep no line numbers, so a text file is searched onwards for the row's cell."""
    return next((f"line {number}" for number, line in lines if cell in line), None)


def _edit(line: str, row_id: str, action: str, answer: str, note: str) -> Edit:
    shown, row_id = excerpt(row_id, 40), row_id.lower()
    # A spreadsheet keeps 15 digits of a number, and may write out the others as zeros.
    if not _ID.fullmatch(row_id) or re.fullmatch("[0-9]+0{15}", row_id):
        if _NUMBER.fullmatch(row_id):
            raise ValueError(
                f"the row_id {shown} is a number, as a spreadsheet makes of some ids. Format the "
                "column as text, and copy the id again"
            )
        raise ValueError(f"the row_id {shown!r} is not 32 hex digits. Copy it from the release")
    if action.lower() not in ("ban", "fix"):
        raise ValueError(f"the action {excerpt(action, 40)!r} is unknown. Write ban or fix")
    if action.lower() == "fix" and not answer:
        raise ValueError(f"the fix of {row_id} has no answer. Give one in the column 'answer'")
    if action.lower() == "fix" and _ERROR_CELL.fullmatch(answer):
        raise ValueError(f"the answer is a spreadsheet's error, {answer}. Type it again as text")
    return Edit(row_id, answer if action.lower() == "fix" else None, note, line)
