"""How often each problem was rolled out and passed, and what became of every rollout."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from rlprep.pipelines.dataset.member import Member, own_scorers
from rlprep.pipelines.errors import DataError, excerpt
from rlprep.pipelines.kinds import kind_for, scorer_names
from rlprep.pipelines.own_scorers.pin import as_option
from rlprep.pipelines.rollouts.dumps import Dump
from rlprep.pipelines.rollouts.prompt_index import Match
from rlprep.pipelines.rollouts.read import PASS_MARK, Rollout, Unreadable, read_rollouts
from rlprep.pipelines.rollouts.staged_rows import StagedRows
from rlprep_verl import ScorerError, compute_score

Fate = Literal["matched", "validation", "unmatched", "ambiguous", "unscored", "unreadable"]

_EXAMPLE_CHARS = 160


@dataclass
class RolloutCounts:
    rollouts: NDArray[np.int64]
    """For each position."""
    passes: NDArray[np.int64]
    fates: dict[Fate, int]
    examples: dict[Fate, str]
    """Where the first of each fate is."""


@dataclass(frozen=True)
class _Seen:
    """All that is kept of a rollout until the end of its file."""

    match: Match | None
    has_passed: bool | None
    is_validation: bool
    example: str = field(compare=False)


def tally(
    dumps: Iterable[Dump],
    rows: StagedRows,
    is_training: NDArray[np.bool_],
    members: Sequence[Member],
) -> RolloutCounts:
    """`is_training` tells, for each position, whether it is other than an evaluation row."""
    counter = _Counter(rows, is_training, members)
    for dump in dumps:
        counter.read(dump)
    return counter.result()


class _Counter:
    def __init__(
        self, rows: StagedRows, is_training: NDArray[np.bool_], members: Sequence[Member]
    ) -> None:
        self._rows = rows
        named = [member.own_scorer for member in members if member.own_scorer]
        self._files = {scorer.name: scorer for scorer in named if scorer.file}
        self._marks = {
            position: _pass_mark(*scorer.score_range)
            for scorer in own_scorers(members)
            if scorer.score_range
            for position in rows.positions_scored_by([scorer.name])
        }
        self._is_trained = np.zeros(len(rows.problems), np.bool_)
        self._is_trained[rows.problems[is_training]] = True
        self._for_reward_models = rows.positions_scored_by(
            scorer_names(lambda kind: kind.needs_reward_model)
        )
        # By problem, by whether they come from validation, and by whether they passed.
        self._counts = np.zeros((len(rows.problems), 2, 2), np.int64)
        self._fates: dict[Fate, int] = dict.fromkeys(get_args(Fate), 0)
        self._examples: dict[Fate, str] = {}
        self._calls: set[int] = set()

    def read(self, dump: Dump) -> None:
        seen: Counter[_Seen] = Counter()
        for entry in read_rollouts(dump):
            if isinstance(entry, Unreadable):
                self._note("unreadable", 1, f"line {entry.line:,} of {dump.name}")
            elif not self._is_repeat(entry):
                seen[self._see(entry)] += 1
        templates = _templates({each.match for each in seen if each.match})
        for each, count in seen.items():
            problems = each.match.positions if each.match and each.match.frame in templates else ()
            self._note(self._add(each, problems, count), count, f"in {dump.name}{each.example}")

    def result(self) -> RolloutCounts:
        if not any(count for fate, count in self._fates.items() if fate != "unreadable"):
            raise DataError(
                "The files of 'rollouts' hold no rollout. Give the folder that verl was given as "
                "trainer.rollout_data_dir, or Weave calls exported with all their columns."
            )
        # Validation samples in another way, often greedily, so it only fills in for training.
        training, validation = self._counts[:, 0], self._counts[:, 1]
        has_own = training.any(axis=1, keepdims=True)
        set_aside = int((validation * has_own).sum())
        self._fates["matched"] -= set_aside
        self._fates["validation"] += set_aside
        counts = np.where(has_own, training, validation)[self._rows.problems]
        return RolloutCounts(counts.sum(axis=1), counts[:, 1], self._fates, self._examples)

    def _is_repeat(self, rollout: Rollout) -> bool:
        """Two exports of one project overlap."""
        if rollout.call_id is None:
            return False
        is_repeat = hash(rollout.call_id) in self._calls
        self._calls.add(hash(rollout.call_id))
        return is_repeat

    def _see(self, rollout: Rollout) -> _Seen:
        match, example = None, ""
        if rollout.row_id:
            match, example = self._rows.by_id(rollout.row_id), f", with row_id {rollout.row_id}"
        elif rollout.prompt:
            match = self._rows.by_prompt(rollout.prompt, rollout.ground_truth or "")
            example = f", ending {excerpt(rollout.prompt[-_EXAMPLE_CHARS:], _EXAMPLE_CHARS)!r}"
        is_sure = match and len(match.positions) == 1
        has_passed = self._has_passed(rollout, match.positions[0]) if match and is_sure else None
        return _Seen(match, has_passed, rollout.is_validation, example)

    def _has_passed(self, rollout: Rollout, problem: int) -> bool | None:
        if problem in self._for_reward_models:
            return None
        if rollout.score is not None:
            mark = PASS_MARK if rollout.is_accuracy else self._marks.get(problem, PASS_MARK)
            return rollout.score > mark
        if rollout.response is None:
            return None
        row = self._rows.row(problem)
        info, truth = row["extra_info"], row["reward_model"]["ground_truth"]
        # Other scorers may run the response as code, so only a file that the recipe names is used.
        own = self._files.get(info["scorer"])
        kind = kind_for(info["scorer"])
        if not own and (kind.runs_code or not kind.is_built_in):
            return None
        files = as_option([own] if own else [])
        try:
            result = compute_score(
                row["data_source"], rollout.response, truth, info, own_scorers=files
            )
        except ScorerError:
            return None
        return result["acc"] == 1

    def _add(self, seen: _Seen, problems: tuple[int, ...], count: int) -> Fate:
        if not problems:
            return "validation" if seen.is_validation else "unmatched"
        if not self._is_trained[list(problems)].any():
            return "validation"
        if len(problems) > 1:
            return "ambiguous"
        if seen.has_passed is None:
            return "unscored"
        self._counts[problems[0], int(seen.is_validation), int(seen.has_passed)] += count
        return "matched"

    def _note(self, fate: Fate, count: int, example: str) -> None:
        self._fates[fate] += count
        self._examples.setdefault(fate, example)


def _pass_mark(lowest: float, highest: float) -> float:
    """Near the highest score, so that partial credit within a wide range is no pass."""
    return highest - min(1 - PASS_MARK, (highest - lowest) / 2)


def _templates(matches: set[Match]) -> set[int | None]:
    """The frames of one file that are its chat template, and not part of a longer question.

    A template stands around many problems. And a file has only one, so where most messages plainly
    fill a turn, the others don't.
    """
    problems: dict[int | None, int] = defaultdict(int)
    for match in matches:
        problems[match.frame] += 1
    if 2 * problems[None] >= len(matches):
        return {None}
    return {None, *(frame for frame, count in problems.items() if count > 1)}
