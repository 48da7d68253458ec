"""What a user is told of a release. This model is also the output of `--json`."""

import re
import shlex

from pydantic import BaseModel

from pipelines.outcome import Outcome, Status
from rlprep_verl.stock import stock_verl_scores
from schemas.manifest import Input, Reason, Role


class SplitSummary(BaseModel):
    role: Role
    read: int
    published: int
    rejected: dict[Reason, int]
    files: list[str]

    @property
    def reasons(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.rejected.items())


class Summary(BaseModel):
    name: str
    version: str
    status: Status
    promoted: bool
    """Whether `latest` now points to this version."""
    manifest: str
    inputs: tuple[Input, ...]
    splits: dict[str, SplitSummary]
    train_files: list[str]
    val_files: list[str]
    stock_verl_scores: bool
    warnings: tuple[str, ...]

    @property
    def scoring(self) -> str:
        if self.stock_verl_scores:
            return "Stock verl can score these rows."
        return "Stock verl can't score these rows: set reward.custom_reward_function."


def summarise(outcome: Outcome) -> Summary:
    release, manifest = outcome.release, outcome.release.manifest
    return Summary(
        name=release.shelf.name,
        version=manifest.version,
        status=outcome.status,
        promoted=release.is_latest,
        manifest=release.manifest_url,
        inputs=outcome.inputs,
        splits={
            name: SplitSummary(**split.model_dump(), files=release.files(name))
            for name, split in manifest.splits.items()
        },
        train_files=[file for split in release.train_splits for file in release.files(split)],
        val_files=[file for split in release.val_splits for file in release.files(split)],
        stock_verl_scores=all(map(stock_verl_scores, manifest.scorers)),
        warnings=outcome.warnings + _path_warnings(release.manifest_url),
    )


def _path_warnings(path: str) -> tuple[str, ...]:
    # To `datasets` these are patterns and chained URLs. verl stores each path back into its config
    # without our escapes, and OmegaConf then interpolates it.
    if found := re.search(r"[\[*?]|::|\$\{", path):
        return (f"verl may misread a path that holds {found[0]!r}. Rename the store's folder.",)
    return ()


def file_overrides(summary: Summary) -> list[str]:
    """Hydra overrides, quoted for a shell."""
    lists = {"data.train_files": summary.train_files, "data.val_files": summary.val_files}
    return [
        f"{key}={shlex.quote('[' + ','.join(map(_hydra_text, files)) + ']')}"
        for key, files in lists.items()
        if files
    ]


def _hydra_text(text: str) -> str:
    # In quotes, Hydra takes backslashes literally unless a quote follows. `${` would interpolate.
    text = re.sub(r"(\\*)(\"|\$\{)", lambda found: f"{found[1] * 2}\\{found[2]}", text)
    return f'"{text}"'
