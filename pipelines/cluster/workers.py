"""A build's site on a cluster: all that its workers share goes through the store."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from rlprep.pipelines.cluster.inputs import fetch_into
from rlprep.pipelines.cluster.own_code import compared
from rlprep.pipelines.cluster.parts import spill_to_store
from rlprep.pipelines.cluster.scratch import StoreScratch, store_scratch
from rlprep.pipelines.cluster.shuffle import shuffle
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.read.chunks import Chunk, Fetched
from rlprep.pipelines.runner import Cluster, Runner
from rlprep.pipelines.stages.site import Files
from rlprep.pipelines.stages.write import FileJob
from rlprep.pipelines.staging import Part, Spill
from rlprep.pipelines.store.history import ReleaseHistory


@dataclass(frozen=True)
class ClusterSite:
    workers: Cluster
    coordinator: Runner
    scratch: StoreScratch

    @property
    def spill(self) -> Spill:
        return partial(spill_to_store, self.scratch)

    def fetch(self, files: Files) -> Generator[Fetched, None, None]:
        """Any worker can download from the Hub. The other inputs were pinned on this machine."""
        work = partial(_fetch, self.scratch, files)
        on_hub = [member.input.kind == "hub" and not member.source.maker for member, _ in files]
        for is_on_hub, run in groupby(range(len(files)), on_hub.__getitem__):
            runner = self.workers if is_on_hub else self.coordinator
            yield from runner.stream("fetch", work, list(run))

    def check_workers(
        self, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
    ) -> Iterable[tuple[int, Chunk]]:
        return compared(self.workers, members, chunks)

    def verify(self, members: Sequence[Member]) -> None:
        """The workers read copies, and each original was checked once it had been copied."""

    def reorder_parts(
        self, parts: Sequence[Part], jobs: Sequence[FileJob]
    ) -> tuple[Sequence[Part], Sequence[FileJob]]:
        return shuffle(self.workers, self.spill, parts, jobs)


@contextmanager
def cluster_site(
    cluster: Cluster, coordinator: Runner, history: ReleaseHistory
) -> Iterator[ClusterSite]:
    with store_scratch(history) as scratch:
        marker = scratch.put(b"Do the workers see this store?")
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
