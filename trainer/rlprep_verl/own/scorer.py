"""Finding the scorer that a row names, and holding it to its range.

A row gives only a name. A file is run only if the run's own settings give it for that name.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from rlprep_verl.entry_points import registered
from rlprep_verl.grade import Grade, ScorerError
from rlprep_verl.registry import BUILT_IN, ENTRY_POINTS, is_path, path_in_row
from rlprep_verl.workers.pool import Crash, Pool, pool

_LOADER = "rlprep_verl.own.loading:load"
_KEYS = {"name", "file", "function", "sha256", "score_range"}


@dataclass(frozen=True)
class OwnScorer:
    name: str
    workers: Pool
    lowest: float
    highest: float

    def grade(
        self, seconds: float, row: Mapping[str, Any], options: Mapping[str, Any]
    ) -> tuple[Grade, bool]:
        """The grade, with its score as the function gave it, and whether the response is right."""
        try:
            verdict = self.workers.call(seconds, row, _sendable(options))
        except Crash as crash:
            raise ScorerError(f"Scorer {self.name!r} took its process down.") from crash
        score = verdict.score
        if score is None or not self.lowest <= score <= self.highest:
            raise ScorerError(
                f"Scorer {self.name!r} gave {verdict.shown}, not a number from {self.lowest:g} to "
                f"{self.highest:g}, a Grade, or a dict with such a `score`. If it has another "
                "range, declare that in the recipe, as in `score_range: [-1, 1]`."
            )
        is_right = score == self.highest if verdict.is_right is None else verdict.is_right
        return Grade(score, verdict.format_ok, verdict.answer), is_right and score > self.lowest


def find_own(name: str, own_scorers: Sequence[Mapping[str, Any]] | None) -> OwnScorer:
    """The scorer that the run's settings give for this name, or else the installed one."""
    entries = own_scorers or ()
    if not all(isinstance(e, Mapping) and "name" in e and set(e) <= _KEYS for e in entries):
        raise ScorerError(
            "own_scorers must be a list such as [{name: ..., file: ..., function: ..., "
            "score_range: [0, 1]}]. `rlprep verl-args` prints it."
        )
    entry, *others = [entry for entry in entries if entry["name"] == name] or [{}]
    if others:
        raise ScorerError(f"own_scorers has several scorers that are called {name!r}.")
    if file := entry.get("file"):
        function = str(entry.get("function") or "compute_score")
        setup = function, str(file), str(entry.get("sha256") or "")
        workers = pool(_LOADER, *setup, label=f"{file}:{function}")
    else:
        workers = pool(_LOADER, _installed(name), label=_installed(name))
    return OwnScorer(name, workers, *_range(name, entry.get("score_range")))


@cache
def _installed(name: str) -> str:
    """The `module:function` that a package has registered under this name."""
    if is_path(name):
        raise ScorerError(f"Refused: {path_in_row(name)}.")
    scorers = registered(ENTRY_POINTS)
    if name not in scorers:
        raise ScorerError(
            f"No scorer is called {name!r}. There are: {', '.join([*BUILT_IN, *scorers])}. "
            "If it is from a file, give the run the overrides that `rlprep verl-args` prints. "
            f"Or install the package that registers it under {ENTRY_POINTS} on every node."
        )
    if len(targets := sorted(scorers[name])) > 1:
        raise ScorerError(f"Several scorers are called {name!r}: {', '.join(targets)}.")
    return targets[0]


def _range(name: str, declared: Any) -> tuple[float, float]:
    if declared is None:
        return 0.0, 1.0
    with suppress(TypeError, ValueError):
        lowest, highest = map(float, declared)
        if -math.inf < lowest < highest < math.inf:
            return lowest, highest
    raise ScorerError(f"The score_range of {name!r} must be two finite numbers, the lowest first.")


def _sendable(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are plain data. verl may add a tokenizer, too heavy to send."""
    kept = {}
    for name, value in options.items():
        with suppress(TypeError):
            kept[name] = _plain(value)
    return kept


def _plain(value: Any) -> Any:
    """Hydra's containers become dicts and lists."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return list(map(_plain, value))
    raise TypeError
