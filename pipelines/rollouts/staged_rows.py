"""Looking up a build's staged rows by `row_id`, or by prompt and ground truth."""

import mmap
import tempfile
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlprep.pipelines.rollouts.batches import in_batches
from rlprep.pipelines.rollouts.prompt_index import (
    Match,
    Messages,
    PromptIndex,
    Question,
    plain,
    turns,
)
from rlprep.pipelines.rollouts.read import Rollout, Unreadable
from rlprep.pipelines.staging import Part, scratch_errors, take

# The rollouts of one row are close together in a file, so a small cache is enough.
_CACHED = 256
# A prompt returns in each epoch. Remembering its match takes about 200 bytes.
_REMEMBERED = 1 << 20
_ROWS_AT_ONCE = 4096
# Responses can be long, so a batch of rollouts is bounded by its size.
_BYTES_AT_ONCE = 1 << 19
_BYTES_BESIDES_TEXT = 500

Entry = TypeVar("Entry", bound=Rollout | Unreadable)


class StagedRows:
    """Rows that share a `row_id` are one problem, which the first one's position identifies."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        ids = np.fromiter((hash(row_id) for (row_id,) in self._all("extra_info.row_id")), np.int64)
        self._ids, self._firsts, places = np.unique(ids, return_index=True, return_inverse=True)
        self.problems = self._firsts[places]
        """The problem of each staged row."""
        self.row = lru_cache(_CACHED)(self._row)
        self._matches: dict[int, Match | None] = {}

    def positions_scored_by(self, scorers: list[str]) -> set[int]:
        return {n for n, (own,) in enumerate(self._all("extra_info.scorer")) if own in scorers}

    def joined(
        self, entries: Iterable[Entry], *, retries_by_prompt: bool = False
    ) -> Iterator[tuple[Entry, Match | None]]:
        """With `retries_by_prompt`, a rollout whose `row_id` is unknown is joined by its prompt."""
        for batch in in_batches(entries, _size, _BYTES_AT_ONCE):
            matches: list[Match | None] = [None] * len(batch)
            prompts: dict[int, Question] = {}
            for n, each in enumerate(batch):
                if not isinstance(each, Rollout):
                    continue
                if each.row_id:
                    matches[n] = self._by_id(each.row_id)
                if each.prompt and (not each.row_id or (retries_by_prompt and not matches[n])):
                    prompts[n] = each.prompt, each.ground_truth or ""
            for n, match in zip(prompts, self._by_prompts(prompts.values()), strict=True):
                matches[n] = match
            yield from zip(batch, matches, strict=True)

    def _by_id(self, row_id: str) -> Match | None:
        place = int(self._ids.searchsorted(hash(row_id)))
        if place == len(self._ids) or self._ids[place] != hash(row_id):
            return None
        return Match((int(self._firsts[place]),), None)

    def _by_prompts(self, prompts: Collection[Question]) -> list[Match | None]:
        if len(self._matches) > _REMEMBERED:
            self._matches.clear()
        keys = list(map(hash, prompts))
        new = {key: p for key, p in zip(keys, prompts, strict=True) if key not in self._matches}
        found = self._index.find(new.values()) if new else ()
        for (key, (prompt, _)), match in zip(new.items(), found, strict=True):
            self._matches[key] = match and self._with_problems(match, prompt)
        return [self._matches[key] for key in keys]

    def _with_problems(self, match: Match, prompt: str) -> Match | None:
        problems = sorted({self.problems.item(position) for position in match.positions})
        # Dialogues can end alike, so their earlier turns must be in the prompt too.
        if dialogues := self._dialogues:
            text = plain(prompt)
            problems = [n for n in problems if all(turn in text for turn in dialogues.turns(n))]
        return Match(tuple(problems), match.wrapper) if problems else None

    @cached_property
    def _index(self) -> PromptIndex:
        return PromptIndex(self._all("prompt", "reward_model.ground_truth"))

    @cached_property
    def _dialogues(self) -> "_Dialogues | None":
        lengths = (pc.list_value_length(rows["prompt"]) for rows in self._tables("prompt"))
        if not any((pc.max(each).as_py() or 0) > 1 for each in lengths):
            return None
        return _Dialogues(prompt for (prompt,) in self._all("prompt"))

    def _row(self, position: int) -> dict[str, Any]:
        row = take(self._parts, np.array([position]))
        return row.select(["data_source", "prompt", "reward_model", "extra_info"]).to_pylist()[0]

    def _tables(self, *columns: str) -> Iterator[pa.Table]:
        for part in self._parts:
            yield take([part], np.arange(part.rows)).flatten().select(list(columns))

    def _all(self, *columns: str) -> Iterator[Any]:
        for rows in self._tables(*columns):
            for batch in rows.to_batches(_ROWS_AT_ONCE):
                yield from zip(*batch.to_pydict().values(), strict=True)


def _size(entry: Rollout | Unreadable) -> int:
    if isinstance(entry, Unreadable):
        return _BYTES_BESIDES_TEXT
    texts = len(entry.prompt or "") + len(entry.response or "") + len(entry.ground_truth or "")
    return _BYTES_BESIDES_TEXT + texts


class _Dialogues:
    """The turns of each row that has several. They wait on disk, since they can be long."""

    def __init__(self, prompts: Iterable[Messages | None]) -> None:
        with scratch_errors(), tempfile.TemporaryFile() as file:
            # An empty file can't be mapped.
            self._bounds = array("q", [file.write(b" ")])
            for prompt in prompts:
                said = sum(message["role"] != "system" for message in prompt or () if message)
                text = " ".join(turns(prompt)) if said > 1 else ""
                self._bounds.append(self._bounds[-1] + file.write(text.encode()))
            file.flush()
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def turns(self, position: int) -> list[str]:
        return self._text[self._bounds[position] : self._bounds[position + 1]].decode().split(" ")
