"""The Hydra overrides that make verl train on releases."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.export.verl.hydra import literal, quoted
from rlprep.pipelines.export.verl.prompt_length import length_overrides
from rlprep.pipelines.export.verl.services import Judge, service_keywords
from rlprep.pipelines.export.verl.tools import tool_overrides
from rlprep.pipelines.kinds import kind_for, scorer_names
from rlprep.pipelines.own_scorers.pin import as_option
from rlprep.pipelines.own_scorers.recorded import for_run
from rlprep.pipelines.store.release import Release
from rlprep_verl.registry import is_path, path_in_row

Backend = Literal["weave", "mlflow"]

_REWARD = "reward.custom_reward_function"
_TRACE = "actor_rollout_ref.rollout.trace"
_VALIDATION = "actor_rollout_ref.rollout.val_kwargs"
_DEFAULT_WORKERS = 8
_TRACING_NEEDS: dict[Backend, str] = {
    "weave": "Tracing needs `pip install weave` and WANDB_API_KEY on every node.",
    "mlflow": "Tracing needs `pip install mlflow` and MLFLOW_TRACKING_URI on every node.",
}


@dataclass(frozen=True)
class Tracing:
    backend: Backend
    token2text: bool
    samples_per_worker: int


@dataclass(frozen=True)
class ValidationSampling:
    samples: int
    temperature: float


@dataclass
class Launch:
    """Overrides as Hydra is to receive them, with no quoting for a shell."""

    overrides: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def set(self, values: Mapping[str, object]) -> None:
        self.overrides += [f"{key}={value}" for key, value in values.items()]


def plan_launch(
    releases: Sequence[Release],
    *,
    strict: bool = False,
    opens_think: bool = False,
    scorer_files: Sequence[str] = (),
    advantage_clip: float | None = None,
    tracing: Tracing | None = None,
    validation: ValidationSampling | None = None,
    judge: Judge | None = None,
    tool_config: str | None = None,
) -> Launch:
    releases = list({release.label: release for release in releases}.values())
    launch = Launch()
    names = [release.history.name for release in releases]
    for name in sorted({name for name in names if names.count(name) > 1}):
        launch.notes.append(f"{name} is given in several versions, so the rows they share repeat.")
    _set_files(launch, releases)
    _set_order(launch, releases)
    lengths, notes = length_overrides(releases)
    launch.set(lengths)
    launch.notes += notes
    tools, notes = tool_overrides(releases, tool_config)
    launch.set(tools)
    launch.notes += notes
    _set_reward(launch, releases, strict=strict, opens_think=opens_think)
    keywords, notes = service_keywords(releases, judge or Judge())
    launch.set({f"+{_REWARD}.reward_kwargs.{key}": value for key, value in keywords.items()})
    launch.notes += notes
    _set_own_scorers(launch, releases, scorer_files)
    if advantage_clip is not None:
        launch.set(
            {"algorithm.adv_estimator": "grpo_clip", "+algorithm.advantage_clip": advantage_clip}
        )
        launch.notes.append("grpo_clip compares rollouts: set actor_rollout_ref.rollout.n above 1.")
    if validation:
        _set_validation(launch, releases, validation)
    if tracing:
        _set_tracing(launch, tracing)
    return launch


def file_overrides(train_files: Sequence[str], val_files: Sequence[str]) -> list[str]:
    lists = {"data.train_files": train_files, "data.val_files": val_files}
    return [f"{key}=[{','.join(map(quoted, files))}]" for key, files in lists.items() if files]


def path_warnings(path: str) -> tuple[str, ...]:
    # To `datasets` these are patterns and chained URLs. verl stores each path back into its config
    # without our escapes, and OmegaConf then interpolates it.
    if found := re.search(r"[\[*?]|::|\$\{", path):
        return (f"verl may misread a path that holds {found[0]!r}. Rename the folder.",)
    return ()


def _set_files(launch: Launch, releases: Sequence[Release]) -> None:
    training = [release for release in releases if release.train_files]
    validating = [release for release in releases if release.val_files]
    if not training:
        names = ", ".join(release.label for release in releases)
        raise DataError(
            f"There is nothing to train on in {names}. Add a release that has a training split."
        )
    for group in training, validating:
        _check_alike(group)
    train_files = [file for release in training for file in release.train_files]
    val_files = [file for release in validating for file in release.val_files]
    # verl loads validation files even if it never validates, and its default path won't exist.
    launch.overrides += file_overrides(train_files, val_files or train_files[-1:])
    if not val_files:
        launch.set({"trainer.val_before_train": "false", "trainer.test_freq": -1})
        launch.notes.append("No release has an evaluation split, so validation is switched off.")
    if train_files[0].startswith("s3"):
        launch.notes.append("Every node needs s3fs and the AWS_* settings, and no HF_HUB_OFFLINE.")
    elif scheme := re.match(r"\w+://", train_files[0]):
        launch.notes.append(f"Every node needs fsspec's package and credentials for {scheme[0]}.")
    launch.notes += path_warnings(train_files[0])


def _set_validation(launch: Launch, releases: Sequence[Release], asked: ValidationSampling) -> None:
    if not any(release.val_files for release in releases):
        raise UsageError(
            "--val-samples needs an evaluation split, and no release has one. Add a benchmark's "
            "release, or build with --validation-share."
        )
    # verl validates at temperature 0 by default, which would give the same response each time.
    values = {"n": asked.samples, "do_sample": "true", "temperature": asked.temperature}
    launch.set({f"{_VALIDATION}.{key}": value for key, value in values.items()})
    launch.notes.append(f"verl reports avg@{asked.samples} as mean@{asked.samples}.")


def _set_order(launch: Launch, releases: Sequence[Release]) -> None:
    training = [release for release in releases if release.train_files]
    for release in training:
        if (difficulty := release.findings.curation.difficulty) and difficulty.easy_first:
            launch.set({"data.shuffle": "false"})
            launch.notes.append(
                f"{release.label} runs from easy to hard, so shuffling is switched off."
                + " The releases then come one after another: mix them for one order."
                * (len(training) > 1)
            )
            return


def _check_alike(releases: Sequence[Release]) -> None:
    with_tools = [release for release in releases if "tools" in release.manifest.features]
    if others := [release for release in releases if with_tools and release not in with_tools]:
        raise DataError(
            f"{with_tools[0].label} has tool rows and {others[0].label} has none. verl would load "
            "them together and then crash in the rollout. Build one mix of the two, which fills "
            "in the tool columns, and train on that."
        )


def _set_reward(
    launch: Launch, releases: Sequence[Release], *, strict: bool, opens_think: bool
) -> None:
    scorers = {name: r.label for r in releases for name in r.manifest.scorer_names}
    if model := next((name for name in scorers if kind_for(name).needs_reward_model), None):
        if others := [label for name, label in scorers.items() if name != model]:
            raise DataError(
                f"{scorers[model]} is for a reward model and {others[0]} is scored by rule. One "
                "reward function can't serve both, in a mix or apart: train them in separate runs."
            )
        if strict or opens_think:
            flag = "--strict" if strict else "--opens-think"
            raise UsageError(f"{flag} does not apply: {scorers[model]} is for a reward model.")
        launch.set({"reward.reward_model.enable": "true"})
        launch.notes.append("These rows need a reward model: set reward.reward_model.model_path.")
        return
    launch.set({f"{_REWARD}.path": "pkg://rlprep_verl", f"{_REWARD}.name": "compute_score"})
    launch.notes.append(
        "Every node needs rlprep_verl: `pip install ./trainer` in rlprep's checkout."
    )
    if strict:
        launch.set({f"+{_REWARD}.reward_kwargs.strict": "true"})
    if opens_think:
        launch.set({f"+{_REWARD}.reward_kwargs.opens_think": "true"})
    elif any((length := r.findings.curation.length) and length.opens_think for r in releases):
        launch.notes.append(
            "The tokenizer's chat template opens <think> itself. If you train that model, add "
            "--opens-think, or a response that is cut off while it thinks can still be rewarded."
        )


def _set_own_scorers(launch: Launch, releases: Sequence[Release], places: Sequence[str]) -> None:
    names = {name: r.label for r in releases for name in r.manifest.scorer_names}
    if path := next(filter(is_path, names), None):
        raise DataError(f"{names[path]} can't be scored: {path_in_row(path)}.")
    scorers, notes = for_run(releases, places)
    if scorers:
        entries = as_option(scorer.model_copy(update={"sha256": None}) for scorer in scorers)
        launch.set({f"+{_REWARD}.reward_kwargs.own_scorers": literal(entries)})
    launch.notes += notes
    files = {scorer.name: scorer.file for scorer in scorers if scorer.file}
    if any("${" in file for file in files.values()):
        launch.notes += path_warnings("${")
    if own := sorted(names.keys() - {*scorer_names(), *files}):
        launch.notes.append(
            f"Every node needs the package of your scorer {', '.join(own)}. If it is from a file, "
            "build again with --scorer FILE.py:FUNCTION."
        )


def _set_tracing(launch: Launch, tracing: Tracing) -> None:
    samples = tracing.samples_per_worker
    launch.set(
        {
            f"{_TRACE}.backend": tracing.backend,
            f"{_TRACE}.token2text": str(tracing.token2text).lower(),
            f"{_TRACE}.max_samples_per_step_per_worker": samples,
            "trainer.use_v1": "false",
        }
    )
    launch.notes += [
        _TRACING_NEEDS[tracing.backend],
        "Tracing selects verl's older trainer, because V1 records no traces.",
        f"A step makes up to {samples} samples x workers x rollout.n traces: "
        f"{samples * _DEFAULT_WORKERS} x rollout.n with verl's {_DEFAULT_WORKERS} workers.",
    ]
