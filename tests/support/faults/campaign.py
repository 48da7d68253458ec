"""The kinds of harm, and what must hold after each."""

import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import RefEntry
from tests.support.faults.builds import Builds, Ending, Job
from tests.support.faults.disk import PAGE, Disk
from tests.support.faults.editions import Upstream
from tests.support.faults.reader import Reader
from tests.support.proxy import Proxy
from tests.support.stores import GSM8K, history_of

_WRITERS = 8
_FLOW_EVERY = 8
_SHARD_BYTES = 5000
_DONE = {"published", "unchanged"}
_S3_FAULTS = (500, 503, 429, "lose the response", "lose the response")
_S3_WRITES = (".probe-", "/train-", "/report-", "manifest.json", "/builds/", "/refs/")
_S3_READS = ("list-type", "manifest.json", "/builds/", "/refs/")


@dataclass
class Campaign:
    store: str
    scratch: Path
    upstream: Upstream
    builds: Builds
    reader: Reader
    random: random.Random
    proxy: Proxy | None = None
    disk: Disk | None = None

    tally: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Builds, by what was done to them and how they ended."""
    flows: int = 0
    spoiled_requests: int = 0
    _lines: int = 0
    _moves: list[RefEntry] = field(default_factory=list)

    @property
    def harmed(self) -> int:
        return sum(count for (harm, _), count in self.tally.items() if harm != "none")

    @cached_property
    def _shelf(self) -> ReleaseHistory:
        return history_of(self.store)

    def begin(self) -> None:
        """Publish a first version, and a second to learn how many lines a build runs."""
        self._rerun()
        self.upstream.edit()
        self._lines = self._rerun(moment=sys.maxsize).lines

    def end(self) -> None:
        assert list(self._shelf.ref_entries("latest"))[::-1] == self._moves, "a past move changed"

    def play(self, harm: Callable[["Campaign"], None]) -> None:
        self.upstream.edit()
        harm(self)
        self._rerun()

    def kill(self) -> None:
        delay = self.random.choice((0, self.random.uniform(0, 0.005)))
        job = self._job(moment=self.random.randrange(self._lines), kill_after=delay)
        self._run("kill -9", [job], {"killed", *_DONE})

    def spoil_requests(self) -> None:
        # Five in a row use up a stage's retries.
        self._run_spoiled("S3 faults", [self._job()], {"failed", *_DONE}, most=8)

    def fill_disk(self) -> None:
        assert self.disk
        # Staged rows make room when they go, so with them the commit would always fit.
        scratch, pages = self.random.choice(((self.scratch, 16), (self.disk.folder, 24)))
        with self.disk.nearly_full(self.random.randrange(pages) * PAGE) as limit:
            job = self._job(scratch=scratch, file_limit=limit)
            self._run("full disk", [job], {"failed", *_DONE})

    def edit_meanwhile(self) -> None:
        before = self.upstream.edition
        draft, file = self.upstream.draft()
        # Early, while the input is pinned and fetched.
        job = self._job(moment=self.random.randrange(self._lines // 8), replace=(draft, file))
        (ending,) = self._run("edit upstream", [job], {"failed", *_DONE})
        if ending.version:
            assert self.reader.load(ending.version) in (before, self.upstream.edition)
        if draft.exists():
            draft.replace(file)

    def race_for_one_version(self) -> None:
        moves = len(self._moves)
        endings = self._run_spoiled("race", [self._job() for _ in range(_WRITERS)], _DONE)
        assert [ending.status for ending in endings].count("published") == 1
        assert all(ending.promoted for ending in endings)
        assert len(self._moves) == moves + 1

    def race_for_latest(self) -> None:
        jobs = [self._job(self.upstream.branch(str(n)), tag="raced") for n in range(_WRITERS)]
        versions = {ending.version for ending in self._run_spoiled("race", jobs, {"published"})}
        history = self._shelf
        assert len(versions) == _WRITERS
        assert versions <= {
            entry.version for entry in islice(history.ref_entries("raced"), 2 * _WRITERS)
        }
        newest = max(map(history.manifest, versions), key=lambda manifest: manifest.resolved_at)
        assert self._moves[-1].version == newest.version

    def _rerun(self, **options: Any) -> Ending:
        (ending,) = self._run("none", [self._job(engine="direct", **options)], _DONE)
        assert ending.promoted
        assert self.reader.load() == self.upstream.edition
        return ending

    def _job(self, revision: str | None = None, **options: Any) -> Job:
        recipe = {"dataset": GSM8K, "store": self.store, "shard_bytes": _SHARD_BYTES}
        usual = {
            "scratch": self.scratch,
            "engine": "direct" if self.random.randrange(_FLOW_EVERY) and self.flows else "prefect",
            "env": {"AWS_ENDPOINT_URL": self.proxy.url} if self.proxy else {},
        }
        job = Job(recipe | {"revision": revision}, **usual | options)
        self.flows += job.engine == "prefect"
        return job

    def _run_spoiled(
        self, harm: str, jobs: Sequence[Job], allowed: set[str], most: int = 4
    ) -> list[Ending]:
        if self.proxy is None:
            return self._run(harm, jobs, allowed)
        faults = self.random.choices(_S3_FAULTS, k=self.random.randint(1, most))
        method, paths = self.random.choice((("PUT", _S3_WRITES),) * 2 + (("GET", _S3_READS),))
        self.proxy.fail_next(*faults, method=method, path=self.random.choice(paths))
        endings = self._run(harm, jobs, allowed)
        self.spoiled_requests += len(faults) - len(self.proxy.waiting)
        self.proxy.waiting.clear()
        return endings

    def _run(self, harm: str, jobs: Sequence[Job], allowed: set[str]) -> list[Ending]:
        endings = self.builds(jobs)
        for job, ending in zip(jobs, endings, strict=True):
            self.tally[harm, ending.status] += 1
            assert ending.status in allowed, f"{harm}: {ending.status}: {ending.message}\n{job}"
        self._check_moves(endings)
        return endings

    def _check_moves(self, endings: Sequence[Ending]) -> None:
        added = len(self._shelf.objects.list(f"{GSM8K}/refs/latest")) - len(self._moves)
        self._moves += reversed(list(islice(self._shelf.ref_entries("latest"), added)))
        times = [move.resolved_at for move in self._moves]
        assert times == sorted(times), "an older build moved `latest` back"
        promoted = {ending.version for ending in endings if ending.promoted}
        assert promoted <= {move.version for move in self._moves}, "a move of `latest` was lost"
