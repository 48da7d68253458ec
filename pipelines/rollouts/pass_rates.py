"""Counting each problem's rollouts and passes, and the rollouts that can't be used."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class _Summary:
    """A rollout's summary, which waits until its file's chat template is known."""

    match: Match | None
    has_passed: bool | None
    is_validation: bool
    example: str = field(compare=False)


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
        seen: Counter[_Summary] = Counter()
        for entry in read_rollouts(dump):
            if isinstance(entry, Unreadable):
                self._note("unreadable", 1, f"line {entry.line:,} of {dump.name}")
                continue
            self._models.add(model := entry.model or self._model)
            if self._model in (None, model) and not self._is_repeat(entry):
                self._has_lines |= entry.form == "line"
                self._cut_off += entry.finish_reason == "length"
                seen[self._summarise(entry)] += 1
        templates = chat_templates({each.match for each in seen if each.match})
        for each, count in seen.items():
            match = each.match
            problems = match.positions if match and match.wrapper in templates else ()
            self._note(self._add(each, problems, count), count, f"in {dump.name}{each.example}")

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

    def _is_repeat(self, rollout: Rollout) -> bool:
        """Two exports of one project may hold the same call, which must count once."""
        if rollout.call_id is None:
            return False
        is_repeat = hash(rollout.call_id) in self._calls
        self._calls.add(hash(rollout.call_id))
        return is_repeat

    def _summarise(self, rollout: Rollout) -> _Summary:
        match, example = None, ""
        if rollout.row_id:
            match, example = self._rows.by_id(rollout.row_id), f", with row_id {rollout.row_id}"
        elif rollout.prompt:
            match = self._rows.by_prompt(rollout.prompt, rollout.ground_truth or "")
            example = f", ending {excerpt(rollout.prompt[-_EXAMPLE_CHARS:], _EXAMPLE_CHARS)!r}"
        problems = match.positions if match else ()
        has_passed = self._has_passed(rollout, problems[0]) if len(problems) == 1 else None
        return _Summary(match, has_passed, rollout.is_validation, example)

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

    def _add(self, seen: _Summary, problems: tuple[int, ...], count: int) -> Fate:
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
