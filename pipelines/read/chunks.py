"""Input files as chunks: the units of work that a scan takes in parallel."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pipelines.errors import DataError
from pipelines.read.batch import Batch, Span
from pipelines.read.formats import FORMATS, suffix_of
from pipelines.read.repo import Repo
from pipelines.source import Columns
from schemas.manifest import InputFile

_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Chunk:
    repo: Repo
    file: InputFile
    span: Span
    first_row: int
    """Counted from the start of the split, over all its files."""

    def batches(self, columns: Columns) -> Iterator[Batch]:
        path = self.repo.open(self.file.path)
        rows = 0
        with _naming(self.repo, self.file):
            for batch in FORMATS[suffix_of(self.file.path)].read(path, self.span, columns):
                rows += batch.rows.height
                yield batch
            if rows != self.span.rows:
                raise DataError(f"it gave {rows} rows where it promised {self.span.rows}")


def fetch(repo: Repo, columns: Columns, file: InputFile) -> list[Span]:
    """Bring a file to this machine, check its columns, and find where it can be cut."""
    path = repo.open(file.path)
    with _naming(repo, file):
        with path.open("rb") as head:
            if head.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise DataError("it is a Git LFS pointer, not the data. Run `git lfs pull`")
        return FORMATS[suffix_of(file.path)].cut(path, columns)


def number(repo: Repo, files: Sequence[InputFile], spans: Sequence[list[Span]]) -> list[Chunk]:
    chunks = []
    rows_before: Counter[str] = Counter()
    for file, its_spans in zip(files, spans, strict=True):
        for span in its_spans:
            if span.rows:
                chunks.append(Chunk(repo, file, span, rows_before[file.split]))
            rows_before[file.split] += span.rows
    return chunks


@contextmanager
def _naming(repo: Repo, file: InputFile) -> Iterator[None]:
    try:
        yield
    except (DataError, OSError) as error:
        repo.verify(file)  # A damaged download or a file in flux is the truer cause.
        raise DataError(f"Can't read {file.path} in {repo.label}: {error}.") from error
