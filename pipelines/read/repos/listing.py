"""Shows `datasets` the names of a repository's files, as empty files in memory.

So it makes no request, reads no cache and meets no code, and a card's patterns reach nothing else.
"""

import posixpath
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from datasets.data_files import EmptyDatasetError, get_data_patterns, resolve_pattern
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem


@dataclass(frozen=True)
class Listing:
    root: str

    def patterns(self, folder: str) -> dict[str, list[str]]:
        """The patterns of each split, as the names under this folder suggest them."""
        try:
            found = get_data_patterns(f"memory://{self.root}/{inside(folder)}".removesuffix("/."))
        except EmptyDatasetError:
            return {}
        return {str(split): patterns for split, patterns in found.items()}

    def matches(self, folder: str, pattern: str) -> list[str]:
        with suppress(FileNotFoundError):
            found = resolve_pattern(inside(folder, pattern), f"memory://{self.root}")
            return [path.partition(f"{self.root}/")[2] for path in found]
        return []


def inside(*parts: str) -> str:
    """Join the parts of a path that a card gives, which must stay within its repository."""
    path = posixpath.normpath(joined := posixpath.join(".", *parts))
    if re.search("://|::", joined) or re.match(r"/|\.\.(?:/|$)|[A-Za-z][\w+.-]*:", path):
        raise ValueError(f"{parts[-1]} is outside the repository")
    return path


@contextmanager
def listed(paths: Iterable[str]) -> Iterator[Listing]:
    root, system = uuid.uuid4().hex, MemoryFileSystem()
    keys = {f"/{root}/{path}" for path in paths}
    # Writing through the file system would search all of its files for each new one.
    system.store.update({key: MemoryFile(system, key) for key in keys})
    try:
        yield Listing(root)
    finally:
        for key in keys:
            del system.store[key]
