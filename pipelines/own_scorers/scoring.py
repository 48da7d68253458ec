"""Scoring responses to a release's rows as a training run would."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from rlprep.pipelines.kinds import is_installed, kind_for
from rlprep.pipelines.own_scorers.pin import as_option, pin_flag
from rlprep.pipelines.own_scorers.recorded import for_scoring, recorded
from rlprep.pipelines.own_scorers.trial import check_loads
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import OwnScorer
from rlprep_verl import compute_score

_JUDGE_VARIABLES = ("RLPREP_JUDGE_ENDPOINT", "RLPREP_JUDGE_MODEL")


class RowScorer:
    """A scorer's file is run only if it is in `scorer_files`, and never because a store names it.

    Each of `scorer_files` is `FILE.py:FUNCTION`, which is checked here, or is already pinned.
    `options` go to `compute_score`, such as `strict`.
    """

    def __init__(
        self, release: Release, scorer_files: Sequence[str | OwnScorer] = (), **options: Any
    ) -> None:
        given = [pin_flag(each) if isinstance(each, str) else each for each in scorer_files]
        check_loads(given)
        self._own = {scorer.name: scorer for scorer in for_scoring(release, given)}
        self._from_files = {scorer.name for scorer in recorded(release) if scorer.file}
        self._options = {**options, "own_scorers": as_option(self._own.values())}
        used = {(s.file, s.function) for s in map(self._own.get, self._from_files) if s}
        self.unused = [f"{s.file}:{s.function}" for s in given if (s.file, s.function) not in used]
        """The given files that no row of the release was built with."""
        self.checksums = {
            n: s.sha256 for n, s in self._own.items() if n in self._from_files and s.file
        }
        """The checksum of each given file, by the name that the release's rows use."""

    def why_not(self, scorer_name: str) -> str | None:
        """Why this scorer's rows can't be scored here, as a clause with any remedy, or None."""
        kind, own = kind_for(scorer_name), self._own.get(scorer_name)
        if kind.left_to:
            return f"only verl can score these rows, with {kind.left_to}."
        if kind.calls_model and not all(map(os.environ.get, _JUDGE_VARIABLES)):
            return f"the {scorer_name} scorer asks a model. Set {' and '.join(_JUDGE_VARIABLES)}."
        if own and own.file:
            return None
        if scorer_name in self._from_files:
            return (
                f"the scorer {scorer_name} is from a file, which is run only if you name it. "
                "Add --scorer FILE.py:FUNCTION."
            )
        if not is_installed(scorer_name):
            return f"the scorer {scorer_name} is not installed. Install the package that has it."
        return None

    def score_range(self, scorer_name: str) -> tuple[float, float]:
        own = self._own.get(scorer_name)
        return (own and own.score_range) or (0.0, 1.0)

    def score(self, row: Mapping[str, Any], response: str) -> dict[str, float | str]:
        """Ask `why_not` first. A scorer that fails, or lacks its sandbox, raises `ScorerError`."""
        truth = row["reward_model"]["ground_truth"]
        return compute_score(
            row["data_source"], response, truth, row["extra_info"], **self._options
        )
