"""Counting each problem's rollouts and passes, and the rollouts that can't be used."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from rlprep.pipelines.dataset.member import Member, own_scorers
from rlprep.pipelines.errors import DataError, UsageError, excerpt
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
    """This and `passes` hold a count for each staged row."""
    passes: NDArray[np.int64]
    fates: dict[Fate, int]
    examples: dict[Fate, str]
    """For each outcome, where its first rollout was found."""
    model: str | None
    has_lines: bool
    """Whether any rollout is neither from verl's dumps nor from a trace."""
    cut_off: int


def tally(
    dumps: Iterable[Dump],
    rows: StagedRows,
    is_training: NDArray[np.bool_],
    members: Sequence[Member],
    model: str | None = None,
) -> RolloutCounts:
    """`is_training` tells, for each staged row, whether it is outside the evaluation splits."""
    counter = _Counter(rows, is_training, members, model)
    for dump in dumps:
        counter.read(dump)
    return counter.result()


class _Counter:
    def __init__(
        self,
        rows: StagedRows,
        is_training: NDArray[np.bool_],
        members: Sequence[Member],
        model: str | None,
    ) -> None:
        self._rows, self._model = rows, model
        self._models: set[str | None] = set()
        self._has_lines, self._cut_off = False, 0
        named = [member.own_scorer for member in members if member.own_scorer]
        self._files = {scorer.name: scorer for scorer in named if scorer.file}
        self._pass_marks = {
            position: pass_mark(*scorer.score_range)
            for scorer in own_scorers(members)
            if scorer.score_range
            for position in rows.positions_scored_by([scorer.name])
        }
        self._is_trained = np.zeros(len(rows.problems), np.bool_)
        self._is_trained[rows.problems[is_training]] = True
        self._for_reward_models = rows.positions_scored_by(
            scorer_names(lambda kind: kind.needs_reward_model)
        )
        # The axes are the problem, whether a rollout is from validation, and whether it passed.
        self._counts = np.zeros((len(rows.problems), 2, 2), np.int64)
        self._fates: dict[Fate, int] = dict.fromkeys(get_args(Fate), 0)
        self._examples: dict[Fate, str] = {}
        self._calls: set[int] = set()

    def read(self, dump: Dump) -> None:
        # Rollouts wait, as their places in the counts, until the file's chat template is known.
        waiting: dict[tuple[Fate, int | None, bool], tuple[str, array[int]]] = {}
        matches: set[Match] = set()
        for rollout, match in self._rows.joined(self._wanted(dump)):
            fate, place = self._fate(rollout, match.positions if match else ())
            kind = fate, match.wrapper if match else None, rollout.is_validation
            if kind not in waiting:
                waiting[kind] = f"in {dump.name}{_example(rollout)}", array("q")
            waiting[kind][1].append(place)
            if match:
                matches.add(match)
        templates = chat_templates(matches)
        for (fate, wrapper, is_validation), (example, places) in waiting.items():
            if wrapper not in templates:
                self._note(_without_row(is_validation), len(places), example)
                continue
            self._note(fate, len(places), example)
            if fate == "matched":
                np.add.at(self._counts.reshape(-1), np.asarray(places), 1)

    def result(self) -> RolloutCounts:
        if not self._models:
            raise DataError(
                "The files of 'rollouts' hold no rollout. Give the folder that verl was given as "
                "trainer.rollout_data_dir, a profile, or Weave calls with all their columns."
            )
        # Validation often samples greedily, so it counts only where training has no rollout.
        training, validation = self._counts[:, 0], self._counts[:, 1]
        has_own = training.any(axis=1, keepdims=True)
        set_aside = int((validation * has_own).sum())
        self._fates["matched"] -= set_aside
        self._fates["validation"] += set_aside
        counts = np.where(has_own, training, validation)[self._rows.problems]
        facts = _one_model(self._models, self._model), self._has_lines, self._cut_off
        return RolloutCounts(counts.sum(axis=1), counts[:, 1], self._fates, self._examples, *facts)

    def _wanted(self, dump: Dump) -> Iterator[Rollout]:
        for entry in read_rollouts(dump):
            if isinstance(entry, Unreadable):
                self._note("unreadable", 1, f"line {entry.line:,} of {dump.name}")
                continue
            self._models.add(model := entry.model or self._model)
            if self._model in (None, model) and not self._is_repeat(entry):
                self._has_lines |= entry.form == "line"
                self._cut_off += entry.finish_reason == "length"
                yield entry

    def _is_repeat(self, rollout: Rollout) -> bool:
        """Two exports of one project may hold the same call, which must count once."""
        if rollout.call_id is None:
            return False
        is_repeat = hash(rollout.call_id) in self._calls
        self._calls.add(hash(rollout.call_id))
        return is_repeat

    def _fate(self, rollout: Rollout, problems: tuple[int, ...]) -> tuple[Fate, int]:
        """The rollout's fate and, if it is matched, its place in the flattened counts."""
        if not problems:
            return _without_row(rollout.is_validation), 0
        if len(problems) > 1:
            return "ambiguous" if self._is_trained[list(problems)].any() else "validation", 0
        if not self._is_trained[problems[0]]:
            return "validation", 0
        if (has_passed := self._has_passed(rollout, problems[0])) is None:
            return "unscored", 0
        return "matched", 4 * problems[0] + 2 * rollout.is_validation + has_passed

    def _has_passed(self, rollout: Rollout, problem: int) -> bool | None:
        if problem in self._for_reward_models:
            return None
        if rollout.score is None:
            return self._is_right(rollout, problem)
        if rollout.is_accuracy:
            return rollout.score > PASS_MARK
        # Such a score may be partial credit, or a right answer with a penalty.
        is_doubtful = rollout.form == "line" and PASS_MARK < rollout.score < 1
        if is_doubtful and (is_right := self._is_right(rollout, problem)) is not None:
            return is_right
        return rollout.score > self._pass_marks.get(problem, PASS_MARK)

    def _is_right(self, rollout: Rollout, problem: int) -> bool | None:
        # A dump without a usable score shows that the run's own scorer failed.
        if rollout.response is None or rollout.form == "dump":
            return None
        row = self._rows.row(problem)
        info, truth = row["extra_info"], row["reward_model"]["ground_truth"]
        # Other scorers may run the response as code, so only a file that the recipe names is used.
        own = self._files.get(info["scorer"])
        kind = kind_for(info["scorer"])
        if not own and (kind.runs_code or kind.calls_model or not kind.is_built_in):
            return None
        files = as_option([own] if own else [])
        try:
            result = compute_score(
                row["data_source"], rollout.response, truth, info, own_scorers=files
            )
        except ScorerError:
            return None
        return result["acc"] == 1

    def _note(self, fate: Fate, count: int, example: str) -> None:
        self._fates[fate] += count
        self._examples.setdefault(fate, example)


def _without_row(is_validation: bool) -> Fate:
    return "validation" if is_validation else "unmatched"


def _example(rollout: Rollout) -> str:
    if rollout.row_id:
        return f", with row_id {rollout.row_id}"
    if rollout.prompt:
        return f", ending {excerpt(rollout.prompt[-_EXAMPLE_CHARS:], _EXAMPLE_CHARS)!r}"
    return ""


def _one_model(found: set[str | None], wanted: str | None) -> str | None:
    if wanted in found if wanted else len(found) == 1:
        return wanted or next(iter(found))
    names = excerpt(", ".join(sorted(repr(m) if m else "one with no name" for m in found)), 400)
    cause = f"No rollout is of {wanted!r}" if wanted else "A pass rate is of one model"
    raise UsageError(
        f"{cause}, and 'rollouts' holds those of {names}. Choose one with --rollouts-model, or "
        "the key 'rollouts_model'."
    )


def pass_mark(lowest: float, highest: float) -> float:
    """The mark is near the highest score, so partial credit in a wide range doesn't pass."""
    return highest - min(1 - PASS_MARK, (highest - lowest) / 2)


def chat_templates(matches: set[Match]) -> set[int | None]:
    """Find which wrappers in one file are its chat template, and not part of a longer question.

    A template surrounds many problems. A file has only one, so if most messages fill a whole turn
    of a known template, the other matches are only parts of longer questions.
    """
    problems = Counter(match.wrapper for match in matches)
    if 2 * problems[None] >= len(matches):
        return {None}
    return {None, *(wrapper for wrapper, count in problems.items() if count > 1)}
