"""Where a build reads and writes its rows: on this machine, or on a cluster."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.read.chunks import Chunk, Fetched
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.staging import Part, Spill, spill
from rlprep.schemas.manifest import InputFile

Files = Sequence[tuple[Member, InputFile]]


class Site(Protocol):
    @property
    def workers(self) -> Runner:
        """The runner for the scan and write stages."""

    @property
    def spill(self) -> Spill:
        """The function with which a worker saves rows where every other worker can read them."""

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        """Bring the files to where every worker can read them."""

    def check_workers(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        """Pass the chunks on. Raise if a worker would make other rows than this machine does."""

    def verify(self, members: Sequence[Member]) -> None:
        """Raise unless what the workers have read is what was pinned."""

    def reorder_parts(
        self, parts: Sequence[Part], jobs: Sequence[FileJob]
    ) -> tuple[Sequence[Part], Sequence[FileJob]]:
        """Rearrange the staged rows so that each job can read its own cheaply."""


@dataclass(frozen=True)
class LocalSite:
    workers: Runner
    scratch: Path

    @property
    def spill(self) -> Spill:
        return partial(spill, self.scratch)

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        return self.workers.stream("fetch", lambda f: f[0].fetch(self.scratch, f[1]), files)

    def check_workers(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        return chunks

    def verify(self, members: Sequence[Member]) -> None:
        for member in members:
            for file in member.input.files:
                member.repo.verify(file)

    def reorder_parts(
        self, parts: Sequence[Part], jobs: Sequence[FileJob]
    ) -> tuple[Sequence[Part], Sequence[FileJob]]:
        return parts, jobs  # Mapped files can be read in any order.
