"""Where a build reads and writes its rows: on this machine, or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa

from pipelines.dataset.member import Member
from pipelines.read.chunks import Chunk, Fetched
from pipelines.runner import Runner
from pipelines.staging import Part, stage
from schemas.manifest import InputFile

if TYPE_CHECKING:  # The stages import this module.
    from pipelines.stages.write import FileJob

Files = Sequence[tuple[Member, InputFile]]


class Site(Protocol):
    @property
    def workers(self) -> Runner:
        """Those that scan and write."""

    @property
    def stage(self) -> Callable[[pa.Table], Part]:
        """How a worker keeps rows where all the others can take them."""

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        """Bring the files to where every worker can read them."""

    def vetted(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        """The chunks, each with its member's number. Raises if workers would give other rows."""

    def verify(self, members: Sequence[Member]) -> None:
        """Raise unless what the workers have read is what was pinned."""

    def line_up(
        self, parts: Sequence[Part], jobs: Sequence["FileJob"]
    ) -> tuple[Sequence[Part], Sequence["FileJob"]]:
        """The same jobs, and parts from which their rows are cheap to take."""


@dataclass(frozen=True)
class LocalSite:
    workers: Runner
    scratch: Path

    @property
    def stage(self) -> Callable[[pa.Table], Part]:
        return partial(stage, self.scratch)

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        return self.workers.stream("fetch", lambda f: f[0].fetch(self.scratch, f[1]), files)

    def vetted(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        return chunks

    def verify(self, members: Sequence[Member]) -> None:
        for member in members:
            for file in member.input.files:
                member.repo.verify(file)

    def line_up(
        self, parts: Sequence[Part], jobs: Sequence["FileJob"]
    ) -> tuple[Sequence[Part], Sequence["FileJob"]]:
        return parts, jobs  # Mapped files can be read in any order.
