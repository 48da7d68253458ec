"""Where a build reads and writes its rows: on this machine, or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.read.chunks import Chunk, Fetched
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.staging import Part, spill
from rlprep.schemas.manifest import InputFile

if TYPE_CHECKING:  # The stages import this module.
    from rlprep.pipelines.stages.write import FileJob

Files = Sequence[tuple[Member, InputFile]]


class Site(Protocol):
    @property
    def workers(self) -> Runner:
        """Those that scan and write."""

    @property
    def spill(self) -> Callable[[pa.Table], Part]:
        """How a worker keeps rows where all the others can take them."""

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        """Bring the files to where every worker can read them."""

    def check_workers(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        """The chunks, each with its member's number. Raises if workers would give other rows."""

    def verify(self, members: Sequence[Member]) -> None:
        """Raise unless what the workers have read is what was pinned."""

    def reorder_parts(
        self, parts: Sequence[Part], jobs: Sequence["FileJob"]
    ) -> tuple[Sequence[Part], Sequence["FileJob"]]:
        """The same jobs, and parts from which their rows are cheap to take."""


@dataclass(frozen=True)
class LocalSite:
    workers: Runner
    scratch: Path

    @property
    def spill(self) -> Callable[[pa.Table], Part]:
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
        self, parts: Sequence[Part], jobs: Sequence["FileJob"]
    ) -> tuple[Sequence[Part], Sequence["FileJob"]]:
        return parts, jobs  # Mapped files can be read in any order.
