"""The keywords that another trainer's reward passes to `compute_score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.export.verl.services import Judge
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.pin import as_option, pin_flag
from rlprep.pipelines.own_scorers.recorded import for_run, for_scoring, recorded
from rlprep.pipelines.store.release import Release
from rlprep_verl.registry import is_path, path_in_row


@dataclass(frozen=True)
class RewardOptions:
    strict: bool = False
    opens_think: bool = False
    sandbox_fusion_url: str | None = None
    judge_endpoint: str | None = None
    judge_model: str | None = None


def reward_keywords(
    release: Release, options: RewardOptions, scorers: Sequence[str], scorer_files: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """The keywords, and notes on what the run needs. No scorer's file is run here."""
    names = release.manifest.scorer_names
    if path := next(filter(is_path, names), None):
        raise DataError(f"{release.label} can't be scored: {path_in_row(path)}.")
    kinds = [kind_for(name) for name in names]
    Judge(options.judge_endpoint, options.judge_model)  # It refuses a URL with a secret.
    if (options.judge_endpoint or options.judge_model) and not any(k.calls_model for k in kinds):
        raise UsageError(f"{release.label} has no judged rows. Leave out the --judge options.")
    if (url := options.sandbox_fusion_url) and (
        not url.startswith(("http://", "https://")) or any(mark in url for mark in "@?#")
    ):
        raise UsageError("--sandbox-fusion-url must be an HTTP URL with no password or query.")
    keywords: dict[str, Any] = {key: value for key, value in vars(options).items() if value}
    own, notes = for_run([release], [*scorer_files, *_places(release, scorers)])
    if own:
        keywords["own_scorers"] = as_option(s.model_copy(update={"sha256": None}) for s in own)
    files = {scorer.name for scorer in own if scorer.file}
    notes.append("Every node needs rlprep_verl: `pip install ./trainer` in rlprep's checkout.")
    for kind in kinds:
        if kind.is_stock:
            notes.append(
                "Every node needs verl too, whose own scorers grade some rows. Without "
                "--sandbox-fusion-url, its code scorer runs a model's code unguarded."
            )
        elif kind.is_own and kind.name not in files:
            notes.append(f"Every node needs the package of your scorer {kind.name}.")
        elif note := kind.training_note:
            notes.append(note)
    if (length := release.findings.curation.length) and length.opens_think > options.opens_think:
        notes.append("If your model's chat template opens <think> itself, add --opens-think.")
    return keywords, notes


def _places(release: Release, scorers: Sequence[str]) -> list[str]:
    """Each `FILE.py:FUNCTION` as `NAME=PATH`, under the name that the release's rows use."""
    names, places = {scorer.name for scorer in recorded(release)}, []
    for flag in scorers:
        given = [s for s in for_scoring(release, [pin_flag(flag)]) if s.file and s.name in names]
        if not given:
            raise UsageError(f"No row of {release.label} was built with {flag}. Leave it out.")
        places += [f"{scorer.name}={scorer.file}" for scorer in given]
    return places
