"""Input files as chunks: the units of work that a scan takes in parallel."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pipelines.errors import DataError
from pipelines.read import jsonl, parquet
from pipelines.read.batch import Batch, Format, Span
from pipelines.read.convert import Reading, readable
from pipelines.read.repo import Repo
from pipelines.source import Columns, Record
from schemas.manifest import InputFile

Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Fetched:
    """A file on this machine, in a format that can be cut."""

    repo: Repo
    file: InputFile
    path: Path
    is_parquet: bool
    spans: list[Span]


@dataclass(frozen=True)
class Chunk:
    fetched: Fetched
    span: Span
    first_row: int
    """Counted from the start of the split, over all its files."""

    @property
    def file(self) -> InputFile:
        return self.fetched.file

    def batches(self, columns: Columns) -> Iterator[Batch]:
        batches = self._format.read(self.fetched.path, self.span, columns)
        return self._counted(batches, lambda batch: batch.rows.height)

    def records(self) -> Iterator[list[Record | str]]:
        return self._counted(self._format.records(self.fetched.path, self.span), len)

    def named(self) -> AbstractContextManager[None]:
        """Makes an error in reading name this file."""
        return _naming(self.fetched.repo, self.file)

    @property
    def _format(self) -> Format:
        return parquet if self.fetched.is_parquet else jsonl

    def _counted(self, pieces: Iterator[Piece], size: Callable[[Piece], int]) -> Iterator[Piece]:
        rows = 0
        with self.named():
            for piece in pieces:
                rows += size(piece)
                yield piece
            if rows != self.span.rows:
                raise DataError(f"it gave {rows} rows where it promised {self.span.rows}")


def fetch(repo: Repo, file: InputFile, reading: Reading, scratch: Path) -> Fetched:
    """Bring a file to this machine, check its columns, and find where it can be cut."""
    path = repo.open(file.path)
    with _naming(repo, file):
        path, its_format = readable(path, file.path, reading, scratch)
        return Fetched(
            repo, file, path, its_format is parquet, its_format.cut(path, reading.columns)
        )


def number(files: Iterable[Fetched]) -> Iterator[Chunk]:
    """The chunks of one input's files, which come in reading order."""
    rows_before: Counter[str] = Counter()
    for fetched in files:
        for span in fetched.spans:
            if span.rows:
                yield Chunk(fetched, span, rows_before[fetched.file.split])
            rows_before[fetched.file.split] += span.rows


@contextmanager
def _naming(repo: Repo, file: InputFile) -> Iterator[None]:
    try:
        yield
    except (DataError, OSError) as error:
        repo.verify(file)  # A damaged download or a file in flux is the truer cause.
        place = (
            file.path
            if file.path.startswith("/") or "://" in file.path
            else f"{file.path} in {repo.label}"
        )
        raise DataError(f"Can't read {place}: {error}.") from error
