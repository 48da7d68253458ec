"""Looking up a build's staged rows by `row_id`, or by prompt and ground truth."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from rlprep.pipelines.rollouts.prompt_index import Match, PromptIndex, plain, turns
from rlprep.pipelines.staging import Part, take

# The rollouts of one prompt are close together in a file, so a small cache is enough.
_CACHED = 256
_ROWS_AT_ONCE = 4096


class StagedRows:
    """Rows that share a `row_id` are one problem, which the first one's position identifies."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        ids = np.fromiter((hash(row_id) for (row_id,) in self._all("extra_info.row_id")), np.int64)
        self._ids, self._firsts, places = np.unique(ids, return_index=True, return_inverse=True)
        self.problems = self._firsts[places]
        """The problem of each staged row."""
        self.row = lru_cache(_CACHED)(self._row)
        self.by_prompt = lru_cache(_CACHED)(self._by_prompt)

    def by_id(self, row_id: str) -> Match | None:
        place = int(self._ids.searchsorted(hash(row_id)))
        if place == len(self._ids) or self._ids[place] != hash(row_id):
            return None
        return Match((int(self._firsts[place]),), None)

    def positions_scored_by(self, scorers: list[str]) -> set[int]:
        return {n for n, (own,) in enumerate(self._all("extra_info.scorer")) if own in scorers}

    def _by_prompt(self, prompt: str, ground_truth: str) -> Match | None:
        if (match := self._index.find(prompt, ground_truth)) is None:
            return None
        problems = np.unique(self.problems[list(match.positions)]).tolist()
        # Dialogues can end alike, so their earlier turns must be in the prompt too.
        problems = [n for n in problems if n not in self._dialogues or self._is_in(n, prompt)]
        return Match(tuple(problems), match.wrapper) if problems else None

    def _is_in(self, position: int, prompt: str) -> bool:
        text = plain(prompt)
        return all(turn in text for turn in turns(self.row(position)["prompt"]))

    @cached_property
    def _index(self) -> PromptIndex:
        return PromptIndex(self._all("prompt", "reward_model.ground_truth"))

    @cached_property
    def _dialogues(self) -> set[int]:
        return {
            position
            for position, (prompt,) in enumerate(self._all("prompt"))
            if sum(message["role"] != "system" for message in prompt or () if message) > 1
        }

    def _row(self, position: int) -> dict[str, Any]:
        row = take(self._parts, np.array([position]))
        return row.select(["data_source", "prompt", "reward_model", "extra_info"]).to_pylist()[0]

    def _all(self, *columns: str) -> Iterator[Any]:
        for part in self._parts:
            rows = take([part], np.arange(part.rows)).flatten().select(list(columns))
            for batch in rows.to_batches(_ROWS_AT_ONCE):
                yield from zip(*batch.to_pydict().values(), strict=True)
