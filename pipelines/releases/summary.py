"""What a user is told of a release. This model is also the output of `--json`."""

from pydantic import BaseModel

from rlprep.pipelines.export.verl.overrides import path_warnings
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.store.release import Outcome, Status
from rlprep.schemas.manifest import Actor, Findings, Input, Manifest, Role
from rlprep_verl.stock import stock_verl_scores_together


class SplitSummary(BaseModel):
    role: Role
    read: int
    published: int
    rejected: dict[str, int]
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
    made_by: Actor | None
    promoted_by: Actor | None
    """Who last set `latest`, if it points to this version."""
    manifest: str
    report: str | None
    inputs: tuple[Input, ...]
    splits: dict[str, SplitSummary]
    train_files: list[str]
    val_files: list[str]
    scorers: list[str]
    stock_verl_scores: bool
    findings: Findings
    warnings: tuple[str, ...]

    @property
    def lengths(self) -> str | None:
        longest = [f"{split} {n:,}" for split, n in self.findings.longest_prompts.items()]
        return f"Longest prompt, in tokens: {', '.join(longest)}." if longest else None

    @property
    def scoring(self) -> str:
        command = f"`rlprep verl-args {self.name}@{self.version}`"
        kinds = list(map(kind_for, self.scorers))
        needs_model = any(kind.needs_reward_model for kind in kinds)
        if needs_model and len(self.scorers) > 1:
            return (
                "Only some rows are for a reward model, so the run needs its own reward function."
            )
        if any(kind.is_stock for kind in kinds) and not self.stock_verl_scores:
            return "Some rows go to verl's own scorers. Check that they read your prompt's format."
        if needs_model:
            return f"These rows need a reward model. {command} switches it on."
        if self.stock_verl_scores:
            return f"Stock verl can score these rows. {command} adds our scorers."
        return f"Stock verl can't score these rows. {command} adds our scorers, which can."


def _stock_verl_scores(manifest: Manifest) -> bool:
    """Each of verl's scorers reads one format, which a user's wording may not ask for."""
    members = manifest.recipe.get("mix")
    is_reworded = any(
        isinstance(keys, dict) and keys.get(key) is not None
        for keys in (manifest.recipe, *(members if isinstance(members, list) else ()))
        for key in ("instruction", "answer_format")
    )
    has_keys = stock_verl_scores_together(manifest.scorers)
    needs_model = any(kind_for(name).needs_reward_model for name in manifest.scorer_names)
    return has_keys and not needs_model and not is_reworded


def summarise(outcome: Outcome) -> Summary:
    release, manifest = outcome.release, outcome.release.manifest
    return Summary(
        name=release.history.name,
        version=manifest.version,
        status=outcome.status,
        promoted=release.is_latest,
        made_by=manifest.made_by,
        promoted_by=release.promotion.made_by if release.promotion else None,
        manifest=release.manifest_url,
        report=release.report_url,
        inputs=outcome.inputs,
        splits={
            name: SplitSummary(**split.model_dump(), files=release.files(name))
            for name, split in manifest.splits.items()
        },
        train_files=release.train_files,
        val_files=release.val_files,
        scorers=manifest.scorer_names,
        stock_verl_scores=_stock_verl_scores(manifest),
        findings=outcome.findings or release.findings,
        warnings=outcome.warnings + path_warnings(release.manifest_url),
    )
