"""The rounds of a campaign, and what must hold after every build."""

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
from tests.support.faults.disk import Disk
from tests.support.faults.editions import Upstream
from tests.support.faults.reader import Reader
from tests.support.hub import Hub
from tests.support.in_process import Cli
from tests.support.proxy import Fault, Proxy
from tests.support.stores import GSM8K, history_of

DONE = {"published", "unchanged"}
_FLOW_EVERY = 8
_SHARD_BYTES = 5000


@dataclass
class Campaign:
    store: str
    scratch: Path
    hub: Hub
    upstream: Upstream
    builds: Builds
    reader: Reader
    random: random.Random
    cli: Cli
    proxy: Proxy | None = None
    disk: Disk | None = None

    tally: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Runs, by what was done to them and how they ended."""
    flows: int = 0
    spoiled_requests: int = 0
    lines: dict[str, int] = field(default_factory=dict)
    """How many lines each command runs when it is left alone."""
    moves: list[RefEntry] = field(default_factory=list)

    @property
    def harmed(self) -> int:
        return sum(count for (harm, _), count in self.tally.items() if harm != "none")

    @cached_property
    def history(self) -> ReleaseHistory:
        return history_of(self.store)

    def begin(self) -> None:
        """Publish a first version, and a second to learn how many lines a build runs."""
        self._rerun()
        self.upstream.edit()
        self.lines["build"] = self._rerun(moment=sys.maxsize).lines

    def end(self) -> None:
        assert list(self.history.ref_entries("latest"))[::-1] == self.moves, "a past move changed"

    def play(self, harm: Callable[["Campaign"], None]) -> None:
        self.upstream.edit()
        harm(self)
        self._rerun()

    def job(self, recipe: dict[str, Any] | None = None, **options: Any) -> Job:
        """A build. `recipe` has its keys that differ from the usual ones."""
        keys = {"dataset": GSM8K, "store": self.store, "shard_bytes": _SHARD_BYTES}
        usual = {
            "scratch": self.scratch,
            "engine": "direct" if self.random.randrange(_FLOW_EVERY) and self.flows else "prefect",
            "env": self.env,
        }
        job = Job(keys | (recipe or {}), **usual | options)
        self.flows += job.engine == "prefect"
        return job

    @property
    def env(self) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": self.proxy.url} if self.proxy else {}

    def kill_options(self, command: str) -> dict[str, Any]:
        delay = self.random.choice((0, self.random.uniform(0, 0.005)))
        return {"moment": self.random.randrange(self.lines[command]), "kill_after": delay}

    def run_spoiled(
        self, harm: str, jobs: Sequence[Job], allowed: set[str], *faults: Fault, **where: str
    ) -> list[Ending]:
        """Run with these faults in the store's requests, if it is a bucket."""
        if self.proxy is None:
            return self.run(harm, jobs, allowed)
        self.proxy.fail_next(*faults, **where)
        try:
            return self.run(harm, jobs, allowed)
        finally:
            self.spoiled_requests += len(faults) - len(self.proxy.waiting)
            self.proxy.waiting.clear()

    def run(self, harm: str, jobs: Sequence[Job], allowed: set[str]) -> list[Ending]:
        endings = self.builds(jobs)
        for job, ending in zip(jobs, endings, strict=True):
            self.tally[harm, ending.status] += 1
            assert ending.status in allowed, f"{harm}: {ending.status}: {ending.message}\n{job}"
        if "name" not in jobs[0].options:
            self._check_moves(endings)
        return endings

    def _rerun(self, **options: Any) -> Ending:
        (ending,) = self.run("none", [self.job(engine="direct", **options)], DONE)
        assert ending.promoted
        assert self.reader.load() == self.upstream.edition
        return ending

    def _check_moves(self, endings: Sequence[Ending]) -> None:
        added = len(self.history.objects.list(f"{GSM8K}/refs/latest")) - len(self.moves)
        self.moves += reversed(list(islice(self.history.ref_entries("latest"), added)))
        times = [move.resolved_at for move in self.moves]
        assert times == sorted(times), "an older build moved `latest` back"
        promoted = {ending.version for ending in endings if ending.promoted}
        assert promoted <= {move.version for move in self.moves}, "a move of `latest` was lost"
