"""A file's rows and warnings, straight from its reader."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from rlprep.pipelines.read.formats.convert import readable
from rlprep.pipelines.read.formats.options import ReadOptions


def read(
    path: Path, *names: str, dtype: Any = pl.String, **keys: Any
) -> tuple[list[Any], list[str]]:
    """Each row is a tuple of the named columns, a dict if none is named, or else its fault."""
    columns = dict.fromkeys(names, dtype)
    rows: list[Any] = []
    warnings: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        reading = ReadOptions(columns, **keys)
        copy, kind = readable(path, path.name, reading, Path(scratch), warnings.append)
        for span in kind.cut(copy, columns):
            if not names:
                rows += [row for batch in kind.records(copy, span) for row in batch]
                continue
            for batch in kind.read(copy, span, columns):
                faults = [None] * len(batch.rows) if batch.faults is None else batch.faults
                rows += [fault or row for fault, row in zip(faults, batch.rows.rows(), strict=True)]
    return rows, warnings


def rows_of(path: Path, *names: str, **keys: Any) -> list[Any]:
    return read(path, *names, **keys)[0]
