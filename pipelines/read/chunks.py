"""Cuts input files into chunks, the units of work that the scan stage reads in parallel."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

import polars as pl

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats import jsonl, parquet
from rlprep.pipelines.read.formats.batch import BATCH_BYTES, BATCH_ROWS, Batch, Format, Span
from rlprep.pipelines.read.formats.columns import (
    RecipeColumns,
    absent_optional,
    left_out,
    remedy_for,
)
from rlprep.pipelines.read.formats.convert import readable
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.source import Columns, Record
from rlprep.schemas.manifest import InputFile

Piece = TypeVar("Piece")


class Copy(Protocol):
    """A parquet or JSON Lines copy of an input file, which every worker of the build can read."""

    def opened(self, spans: Iterable[Span]) -> AbstractContextManager[Path]:
        """Give a local file from which at least these spans can be read."""

    def verify(self) -> None:
        """Raise unless this copy was made from the file that was pinned."""


@dataclass(frozen=True)
class LocalCopy:
    repo: Repo
    file: InputFile
    path: Path

    def opened(self, spans: Iterable[Span]) -> AbstractContextManager[Path]:
        return nullcontext(self.path)

    def verify(self) -> None:
        self.repo.verify(self.file)


@dataclass(frozen=True)
class Fetched:
    file: InputFile
    label: str
    """The name of the file in messages."""
    copy: Copy
    is_parquet: bool
    spans: list[Span]
    warnings: tuple[str, ...] = ()
    """What the reader noticed, as whole sentences that name the file."""
    left_out: tuple[str, ...] = ()
    """Its columns that sound like a part of the problem, and that the recipe doesn't use."""
    absent: tuple[str, ...] = ()
    """The optional columns of the recipe's templates that it lacks."""
    names: tuple[str, ...] = ()
    """The names of its columns, if a recipe maps them or a row filter asked for them."""

    def named(self) -> AbstractContextManager[None]:
        """Add this file's name to any read error raised inside the context."""
        return _naming(self.label, self.copy.verify)


@dataclass(frozen=True)
class Chunk:
    """A part of a large file, or several small files of one split."""

    spans: tuple[tuple[Fetched, Span], ...]
    first_row: int
    """The number of the chunk's first row, counted over all the files of its split."""
    column_warnings: tuple[str, ...] = ()
    """These concern the whole input, so only one of its chunks has each."""

    @property
    def file(self) -> InputFile:
        return self.spans[0][0].file

    @property
    def warnings(self) -> tuple[str, ...]:
        """The readers' warnings about the chunk's files. Chunks of one file repeat them."""
        own = (warning for fetched, _ in self.spans for warning in fetched.warnings)
        return (*own, *self.column_warnings)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for fetched, _ in self.spans for name in fetched.names))

    def batches(self, columns: Columns) -> Iterator[Batch]:
        """Yield the rows in batches. Small batches are joined, because each has a fixed cost."""
        pending: list[Batch] = []
        size = 0
        for batch in self._read(
            lambda kind, *place: kind.read(*place, columns), lambda b: len(b.rows)
        ):
            pending.append(batch)
            if (size := size + int(batch.rows.estimated_size())) >= BATCH_BYTES // 2:
                yield _joined(pending)
                pending, size = [], 0
        if pending:
            yield _joined(pending)

    def records(self) -> Iterator[list[Record | str]]:
        return self._read(lambda kind, *place: kind.records(*place), len)

    def named(self) -> AbstractContextManager[None]:
        """Add the name of the chunk's first file to any read error raised inside the context."""
        return self.spans[0][0].named()

    def _read(
        self, read: Callable[[Format, Path, Span], Iterator[Piece]], size: Callable[[Piece], int]
    ) -> Iterator[Piece]:
        for fetched, span in self.spans:
            rows = 0
            with fetched.named(), fetched.copy.opened([span]) as path:
                for piece in read(parquet if fetched.is_parquet else jsonl, path, span):
                    rows += size(piece)
                    yield piece
                if rows != span.rows:
                    raise DataError(f"it gave {rows} rows where it promised {span.rows}")


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    rows = pl.concat([batch.rows for batch in batches], rechunk=True)
    if all(batch.faults is None for batch in batches):
        return Batch(rows)
    nulls = pl.Series(dtype=pl.String)
    faults = (
        nulls.extend_constant(None, len(b.rows)) if b.faults is None else b.faults for b in batches
    )
    return Batch(rows, pl.concat(faults))


def fetch(repo: Repo, file: InputFile, reading: ReadOptions, scratch: Path) -> Fetched:
    """Bring a file to this machine, check its columns, and find where it can be cut."""
    path = repo.open(file.path)
    is_whole_name = file.path.startswith("/") or "://" in file.path
    label = file.path if is_whole_name else f"{file.path} in {repo.label}"
    noticed: list[str] = []
    names: list[str] = []
    columns, reading = reading.columns, replace(reading, note_names=names.extend)
    unused: list[str] = []
    absent: list[str] = []
    with _naming(label, partial(repo.verify, file)):
        path, its_format = readable(path, file.path, reading, scratch, noticed.append)
        spans = its_format.cut(path, columns)
        if reading.lists_names or isinstance(columns, RecipeColumns):
            names = names or its_format.names(path, columns)
        if isinstance(columns, RecipeColumns):
            unused, absent = left_out(names, columns), absent_optional(names, columns)
    warnings = tuple(f"{label}: {warning}" for warning in noticed)
    copy, is_parquet = LocalCopy(repo, file, path), its_format is parquet
    return Fetched(
        file, label, copy, is_parquet, spans, warnings, (*unused,), (*absent,), (*names,)
    )


def numbered_chunks(files: Iterable[Fetched]) -> Iterator[Chunk]:
    """Group files, given in reading order, into chunks that know the number of their first row."""
    return _with_column_warnings(_numbered(files))


def _with_column_warnings(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Name each column that is left out once, and at the end the optional ones that no file has."""
    named: set[str] = set()
    absent: list[str] | None = None
    held: Chunk | None = None
    for chunk in chunks:
        if held:
            yield held
        warnings = []
        for file, _ in chunk.spans:
            absent = [name for name in file.absent if absent is None or name in absent]
            warnings += [
                f"{file.label} has a column {name!r}, which the recipe leaves out. If it is a part "
                f"of the problem, {remedy_for(name)}. If not, list it in 'meta'."
                for name in file.left_out
                if name not in named
            ]
            named.update(file.left_out)
        # While a column is still lacking, a chunk waits until it is known not to be the last.
        held = replace(chunk, column_warnings=tuple(warnings))
        if not absent:
            yield held
            held = None
    if held:
        lacking = tuple(
            f"The optional column {name!r} is not in {held.spans[0][0].label} or any other file "
            f"of its dataset, so {{{name}?}} is always empty. Check its spelling."
            for name in absent or ()
        )
        yield replace(held, column_warnings=held.column_warnings + lacking)


def _numbered(files: Iterable[Fetched]) -> Iterator[Chunk]:
    rows_before: Counter[str] = Counter()
    for spans in _grouped(files):
        split = spans[0][0].file.split
        yield Chunk(tuple(spans), rows_before[split])
        rows_before[split] += sum(span.rows for _, span in spans)


def _grouped(files: Iterable[Fetched]) -> Iterator[list[tuple[Fetched, Span]]]:
    pending: list[tuple[Fetched, Span]] = []
    size = rows = 0
    for fetched in files:
        for span in (span for span in fetched.spans if span.rows):
            if pending and pending[0][0].file.split != fetched.file.split:
                yield pending
                pending, size, rows = [], 0, 0
            pending.append((fetched, span))
            size, rows = size + fetched.file.bytes, rows + span.rows
            if size >= BATCH_BYTES // 2 or rows >= BATCH_ROWS or len(fetched.spans) > 1:
                yield pending
                pending, size, rows = [], 0, 0
    if pending:
        yield pending


@contextmanager
def _naming(label: str, verify: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except (DataError, OSError) as error:
        verify()  # A damaged or changed file is the likelier cause, so report that first.
        raise DataError(f"Can't read {label}: {error}.") from error
