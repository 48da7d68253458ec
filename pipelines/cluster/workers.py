"""A build's site on a cluster: all that its workers share goes through the store."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import pyarrow as pa

from pipelines.cluster.inputs import fetch_into
from pipelines.cluster.own_code import compared
from pipelines.cluster.parts import stage_in_store
from pipelines.cluster.scratch import StoreScratch, store_scratch
from pipelines.cluster.shuffle import shuffle
from pipelines.dataset.member import Member
from pipelines.errors import UsageError
from pipelines.read.chunks import Chunk, Fetched
from pipelines.runner import Cluster, Runner, with_retries
from pipelines.stages.site import Files
from pipelines.stages.write import FileJob
from pipelines.staging import Part
from pipelines.store.history import Shelf


@dataclass(frozen=True)
class ClusterSite:
    workers: Cluster
    coordinator: Runner
    scratch: StoreScratch

    @property
    def stage(self) -> Callable[[pa.Table], Part]:
        return partial(stage_in_store, self.scratch)

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        """Any worker can download from the Hub. The other inputs were pinned on this machine."""
        work = partial(_fetch, self.scratch, files)
        for is_on_hub, run in groupby(range(len(files)), lambda n: files[n][0].input.kind == "hub"):
            runner = self.workers if is_on_hub else self.coordinator
            yield from runner.stream("fetch", work, list(run))

    def vetted(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        return compared(self.workers, members, chunks)

    def verify(self, members: Sequence[Member]) -> None:
        """The workers read copies, and each original was checked once it had been copied."""

    def line_up(
        self, parts: Sequence[Part], jobs: Sequence[FileJob]
    ) -> tuple[Sequence[Part], Sequence[FileJob]]:
        return shuffle(self.workers, self.stage, parts, jobs)


@contextmanager
def cluster_site(cluster: Cluster, coordinator: Runner, shelf: Shelf) -> Iterator[ClusterSite]:
    with store_scratch(shelf) as scratch:
        marker = with_retries(partial(scratch.put, b"Do the workers see this store?"))
        cluster.check_nodes(partial(_check_sees, scratch, marker))
        yield ClusterSite(cluster, coordinator, scratch)


def _fetch(scratch: StoreScratch, files: Files, number: int) -> Fetched:
    return fetch_into(scratch, *files[number])


def _check_sees(scratch: StoreScratch, marker: str) -> None:
    if scratch.objects.read(marker) is None:
        raise UsageError(
            f"It doesn't see what this machine writes to the store {scratch.objects.url('')}. "
            "Give --store an object store, such as s3://BUCKET/PREFIX with the same endpoint on "
            "every node, or a folder that every node mounts at that path."
        )
