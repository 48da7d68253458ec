"""Encodes a split's rejected rows as parquet files, in which repeated text is stored once.

Every row is whole to any reader. The saving comes from parquet's dictionaries, of which each row
group has its own, so a row group of repeats may hold many more rows than another.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.columnar.repeated import row_hashes
from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.stages.rejects import rejected_rows, with_matches
from rlprep.pipelines.stages.repeats import origin_stems
from rlprep.pipelines.stages.shards import ROW_GROUP_BYTES, encoded, sizes, slices
from rlprep.pipelines.staging import Part
from rlprep.pipelines.store.parquet import PIECE_ROWS
from rlprep.schemas.manifest import DataFile
from rlprep.schemas.row import FIRST_REJECTED_ROW, MATCH_TEXTS, REJECTED_ROW

_GROUP_BYTES = 2 * ROW_GROUP_BYTES
_EXPANSION = 32
"""With its repeats, a row group is at most this many times as large as its limit."""
_FILE_EXPANSION = 8
"""The same for a file of several row groups. It is lower, so that workers share the writing."""
_PIECE_BYTES = 128 << 20
"""The most that a reader gets in one piece of a row group, with its repeats."""
_NUMBERED = {"row": "DELTA_BINARY_PACKED", "origin": "DELTA_BYTE_ARRAY"}


def cut_rejected(
    keys: pl.DataFrame, limit: int, committed: Sequence[DataFile]
) -> Iterator[pl.DataFrame]:
    """The keys of each file. A version that is written again keeps the files that it had."""
    counts = [file.rows for file in committed]
    if not counts:
        groups = list(_groups(keys["upstream"], sizes(keys), min(limit, _GROUP_BYTES)))
        files = bounded_slices([stored for _, stored in groups], limit)
        counts = [sum(run.stop - run.start for run, _ in groups[each]) for each in files]
    return map(keys.slice, accumulate(counts, initial=0), counts)


def rejected_file(
    parts: Sequence[Part], keys: pl.DataFrame, committed: Sequence[DataFile]
) -> bytes:
    data = _with_dictionaries(parts, keys)
    checksums = {file.sha256 for file in committed}
    if checksums and hashlib.sha256(data).hexdigest() not in checksums:
        # A lost file must come back byte for byte, even if it was written in an earlier encoding.
        earlier = _without_dictionaries(parts, keys)
        return next((old for old in earlier if hashlib.sha256(old).hexdigest() in checksums), data)
    return data


def _without_dictionaries(parts: Sequence[Part], keys: pl.DataFrame) -> Iterator[bytes]:
    """The file with the first release's columns, and then with all of them."""

    def plain(schema: pa.Schema, rows: pl.DataFrame) -> bytes:
        groups = (rejected_rows(parts, each) for each in slices(rows, ROW_GROUP_BYTES))
        return encoded(schema, (group.select(schema.names) for group in groups))

    yield plain(FIRST_REJECTED_ROW, keys)
    yield plain(REJECTED_ROW, _sized_with_matches(parts, keys))


def _sized_with_matches(parts: Sequence[Part], keys: pl.DataFrame) -> pl.DataFrame:
    """A match may be far larger than the row itself."""
    texts = pl.selectors.by_name(*MATCH_TEXTS, require_all=False).str.len_bytes()
    return with_matches(parts, keys).with_columns(bytes=pl.max_horizontal("bytes", texts))


def _with_dictionaries(parts: Sequence[Part], keys: pl.DataFrame) -> bytes:
    alike = row_hashes(keys.drop("position", "row", "bytes"), 0)
    distinct = _sized_with_matches(parts, keys.filter(alike.is_first_distinct()))
    which = _numbered(alike)
    size = sizes(distinct)[which.to_numpy()]
    shared = [name for name in REJECTED_ROW.names if name not in _NUMBERED]
    dictionary = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema((f.name, dictionary if f.name in shared else f.type) for f in REJECTED_ROW)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=shared,  # type: ignore[arg-type]  # The stub lacks lists.
        dictionary_pagesize_limit=1 << 30,
        column_encoding=_NUMBERED,
        max_rows_per_page=1 << 20,
        write_statistics=False,
        store_schema=False,  # Readers then get plain strings.
    ) as writer:
        for run, _ in _groups(which, size, _GROUP_BYTES):
            rows = rejected_rows(parts, distinct[which[run].unique(maintain_order=True)])
            columns = _repeated(rows, _numbered(which[run]), keys["row"][run].cast(pl.Int64))
            writer.write_table(pa.table(columns, schema=schema), row_group_size=len(keys))
    return sink.getvalue().to_pybytes()


def _repeated(rows: pa.Table, which: pl.Series, numbers: pl.Series) -> list[Any]:
    """The columns of the chosen rows, under these numbers."""
    own = pl.DataFrame(rows.select(["origin", "row"]))
    own = own.with_columns(stem=origin_stems(own["origin"], own["row"]))[which]
    origins = own["origin"].zip_with(own["row"] == numbers, own["stem"] + numbers.cast(pl.String))
    numbered = {"row": numbers.to_arrow(), "origin": origins.to_arrow().cast(pa.string())}
    places = which.to_arrow()
    return [
        numbered[name]
        if name in numbered
        else rows[name].combine_chunks().dictionary_encode().take(places)
        for name in rows.column_names
    ]


def _numbered(values: pl.Series) -> pl.Series:
    """Each value's place among the distinct ones, in the order of their first appearance."""
    return pl.Series(values.to_arrow().dictionary_encode().indices)


def _groups(alike: pl.Series, size: np.ndarray, limit: int) -> Iterator[tuple[slice, int]]:
    """Row groups that fit the limit when rows that are alike count once, and what each counts."""
    ends, start = np.cumsum(size), 0
    while start < len(size):
        stop = int(np.searchsorted(ends, ends[start] + _EXPANSION * limit))
        whole = _in_bounded_pieces(size[start : stop + 1])
        once = whole * alike.slice(start, len(whole)).is_first_distinct().to_numpy()
        count = next(bounded_slices(once, limit)).stop
        stored = max(once[:count].sum(), whole[:count].sum() // _FILE_EXPANSION)
        yield slice(start, start + count), stored
        start += count


def _in_bounded_pieces(size: np.ndarray) -> np.ndarray:
    """These sizes, up to the row with which a reader's piece would grow too large."""
    for start in range(0, len(size), PIECE_ROWS):
        piece = size[start : start + PIECE_ROWS]
        if piece.sum() > _PIECE_BYTES:
            return size[: start + next(bounded_slices(piece, _PIECE_BYTES)).stop]
    return size
