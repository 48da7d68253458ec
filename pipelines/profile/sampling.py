"""The loop that keeps the server full, while other threads score what has arrived."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, cast

import pyarrow as pa

from rlprep.pipelines.errors import ServiceError, TransientError, excerpt
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.profile.chat import messages_of
from rlprep.pipelines.profile.folder import ARRIVED, FAILURES, ROLLOUTS, Folder, Line
from rlprep.pipelines.profile.ledger import Ledger, digest
from rlprep.pipelines.profile.server import OverlongError, RefusedError, Server, UnreachableError
from rlprep.pipelines.rows.optional_columns import PLAIN_AGENT
from rlprep.pipelines.source import Record
from rlprep.schemas.profile import ProfileOptions

_OUTAGE_ROWS = 16
_SCORER_FAILURES = 64
_KINDS: dict[type, str] = {OverlongError: "overlong", RefusedError: "refused"}


def info_column(batch: pa.RecordBatch, name: str) -> list[Any]:
    return cast(pa.StructArray, batch["extra_info"]).field(name).to_pylist()


def uses_tools(row: Record) -> bool:
    return row.get("agent_name") not in (None, PLAIN_AGENT)


@dataclass
class Sampling:
    options: ProfileOptions
    tools: list[Any] | None
    server: Server
    scorer: RowScorer
    folder: Folder
    ledger: Ledger
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """The last message for each kind of failure."""
    stopped_by: str | None = None

    async def run(self, batches: Iterator[pa.RecordBatch], scorers: int) -> None:
        self._rows: asyncio.Queue[tuple[Record, set[int]]] = asyncio.Queue(self.options.concurrency)
        self._waiting: asyncio.Queue[None] = asyncio.Queue()
        self._threads = ThreadPoolExecutor(scorers)
        try:
            async with self.server.connect(), asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._ask()) for _ in range(self.options.concurrency)]
                tasks += [group.create_task(self._score()) for _ in range(scorers)]
                await self._feed(batches)
                await self._rows.join()
                await self._waiting.join()
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._threads.shutdown(wait=False)

    async def _feed(self, batches: Iterator[pa.RecordBatch]) -> None:
        while not self.stopped_by and (batch := await asyncio.to_thread(next, batches, None)):
            for place, row_id in enumerate(info_column(batch, "row_id")):
                if not (claimed := self.ledger.claim(row_id)):
                    continue
                have, unscored = claimed
                if unscored or len(have) < self.options.samples:
                    row = batch.slice(place, 1).to_pylist()[0]
                    if unscored:
                        self._queue(row, unscored)
                    await self._rows.put((row, have))

    def _queue(self, row: Record, lines: list[Line]) -> None:
        self.ledger.push(row | {"images": None}, lines)
        self._waiting.put_nowait(None)

    def _stop(self, reason: str) -> None:
        """Open requests may still bring responses, so they are left to end."""
        self.stopped_by, self.server.is_stopping = self.stopped_by or reason, True

    async def _ask(self) -> None:
        while True:
            row, have = await self._rows.get()
            try:
                await self._sample(row, have)
            except ServiceError as error:
                self._record_failure(row["extra_info"]["row_id"], error)
            self._rows.task_done()

    async def _sample(self, row: Record, have: set[int]) -> None:
        row_id, request = row["extra_info"]["row_id"], dict[str, Any]()
        missing = [n for n in range(self.options.samples) if n not in have]
        if self.tools and (uses_tools(row) or "agent_name" not in row):
            request["tools"] = self.tools
        if row.get("images"):
            request["messages"] = await asyncio.to_thread(messages_of, row)
        else:
            request["messages"] = row["prompt"]
        while missing and not self.stopped_by:
            # Servers give choice i the seed plus i, so consecutive seeds would repeat responses.
            request["seed"] = digest(self.options.seed, row_id, missing[0]) % (2**31 - 2**17)
            responses = await self.server.ask(request, len(missing))
            lines = [
                {"row_id": row_id, "sample": n, "response": text, "finish_reason": reason}
                for n, (text, reason) in zip(missing, responses, strict=False)
            ]
            self.folder.append(ARRIVED, lines)
            self._queue(row, lines)
            del missing[: len(lines)]
            self.counts["arrived"] += len(lines)
            self.counts["consecutive failures"] = 0

    def _record_failure(self, row_id: str, error: ServiceError) -> None:
        is_refusal = isinstance(error, RefusedError)
        kind = _KINDS.get(type(error), "failed")
        self.counts[kind] += 1
        self.examples[kind] = str(error)
        self.folder.append(FAILURES, [{"row_id": row_id, "kind": kind, "message": str(error)}])
        if isinstance(error, UnreachableError):
            self._stop(f"{error} Check --endpoint, and that the server runs.")
        elif not (is_refusal or isinstance(error, TransientError)):
            self._stop(str(error))
        # A resumed run meets the rows that always fail one after another, which is no outage.
        elif kind != "overlong" and not self.ledger.failed_before(row_id):
            self.counts["consecutive failures"] += 1
            if self.counts["consecutive failures"] >= _OUTAGE_ROWS:
                self._stop(f"{_OUTAGE_ROWS} rows in a row got no response. {error}")

    async def _score(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await self._waiting.get()
            row, lines = self.ledger.pop()
            scored, fault = await loop.run_in_executor(self._threads, self._scored, row, lines)
            self.folder.append(ROLLOUTS, scored)
            self.ledger.add_scored(scored)
            self.counts["scored"] += len(scored)
            self.counts["timed out"] += sum(bool(line["timed_out"]) for line in scored)
            if fault:
                self.examples["unscored"] = fault
                self.counts["unscored"] += len(lines) - len(scored)
                allowed = _SCORER_FAILURES + self.counts["kept"] + self.counts["scored"]
                if self.counts["unscored"] >= allowed:
                    self._stop(f"The scorer fails on most responses: {fault}")
            self._waiting.task_done()

    def _scored(self, row: Record, lines: list[Line]) -> tuple[list[Line], str | None]:
        version = row["extra_info"]["dataset_version"]
        source = {"model": self.options.model, "dataset_version": version}
        scored, fault = [], None
        for line in lines:
            try:
                result = self.scorer.score(row, line["response"])
            except Exception as error:  # Whatever a scorer raises, the other responses go on.
                parts = str(error).strip().splitlines() or [type(error).__name__]
                fault = excerpt(" ".join(dict.fromkeys([parts[0], parts[-1]])), 400)
            else:
                scored.append(line | {k: result[k] for k in ("score", "acc", "timed_out")} | source)
        return scored, fault
