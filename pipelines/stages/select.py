"""Select: run the curation steps on the keys of all rows, and compute the version."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rlprep.pipelines.columnar.slices import rows_where
from rlprep.pipelines.curate.dominant_answer import dominant_answers
from rlprep.pipelines.curate.step import Candidates, Decision
from rlprep.pipelines.dataset.filters import filter_warnings
from rlprep.pipelines.dataset.member import own_scorers
from rlprep.pipelines.errors import DataError, counted
from rlprep.pipelines.own_scorers.trial import TRIED_ROWS, trial_warning
from rlprep.pipelines.stages.add_rates import add_rates
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.scan import Scan
from rlprep.pipelines.stages.tell_apart import tell_apart
from rlprep.pipelines.stages.validate import measured
from rlprep.pipelines.stages.verdicts import (
    ON_PURPOSE,
    Verdicts,
    check_invalid_share,
    check_members_left,
    check_not_empty,
)
from rlprep.pipelines.staging import Part, staged_slices, take
from rlprep.schemas.findings import CurationFindings
from rlprep.schemas.manifest import Findings, Manifest
from rlprep.schemas.row import MATCH

_VERSION_LENGTH = 12
_PUBLISHED = pl.selectors.matches("^(?:position|content|bytes|tokens)$")
_DECIDED = pl.selectors.by_name("position", "detail", "match", *MATCH, require_all=False)


@dataclass(frozen=True)
class Selection:
    version: str
    parts: Sequence[Part]
    splits: dict[str, Verdicts]
    features: tuple[str, ...]
    scorers: frozenset[tuple[str, str]]
    findings: Findings
    published_before: Manifest | None


def select(plan: Plan, scans: Sequence[Scan]) -> Selection:
    _check_inputs(plan, scans)
    scans = tell_apart(scans)
    parts = [part for scan in scans for part in scan.parts]
    keys = pl.concat(scan.keys for scan in scans).with_row_index("position")
    faults = pl.concat(scan.faults for scan in scans)
    faulty = keys.select("position", "use", "is_sound").filter(is_sound=False).hstack(faults)
    faulty = faulty.filter(pl.col("use") != "unpublished").select("position", "detail", "reason")
    check_invalid_share(plan, parts, keys, faulty)

    warnings = (*_trial_warnings(plan, parts, keys), *_rule_warnings(scans))
    warnings += filter_warnings(plan.members, (scan.tallies for scan in scans))
    check_members_left(plan, parts, keys, faulty)
    decisions = _curate(plan, parts, keys, faulty)
    rejected = _rejected(plan, keys, faulty, decisions)
    for rates in (decision.rates for decision in decisions if decision.rates is not None):
        parts, keys = add_rates(parts, keys, rates.filter(~_among(rejected)))
    labels = [member.label for member in plan.members if plan.recipe.mix]
    splits = {}
    for split, role in plan.roles.items():
        own = rows_where(keys, (pl.col("split") == split) & (pl.col("use") != "unpublished"))
        orders = [d.arrange for d in reversed(decisions) if d.arrange and role == "training"]
        stays = own.select(~_among(rejected)).to_series()
        answers = own.select("position", "member", "answer", "letter")
        warnings += tuple(dominant_answers(parts, split, answers.filter(stays), labels))
        kept = (own if orders else own.select(_PUBLISHED)).filter(stays)
        for arrange in orders:
            kept = arrange(kept)
        splits[split] = Verdicts(
            _with_contents(parts, kept.select(_PUBLISHED)),
            _beside(own.select("position", "row", "bytes", "upstream").filter(~stays), rejected),
        )
        check_not_empty(plan, parts, split, splits[split])

    features = tuple(sorted({feature for scan in scans for feature in scan.features}))
    scorers = frozenset(pair for scan in scans for pair in scan.scorers)
    version = _version(splits, (*features, *plan.role_marks), is_mix=bool(plan.recipe.mix))
    findings = _findings(plan, decisions, splits, warnings)
    return Selection(
        version, parts, splits, features, scorers, findings, plan.history.whole(version)
    )


def _check_inputs(plan: Plan, scans: Sequence[Scan]) -> None:
    read = {(plan.members[scan.member], scan.split) for scan in scans}
    for member in plan.members:
        # An evaluation split counts even if it isn't published: an empty one would hide leaks.
        if empty := sorted({f.split for f in member.input.files if (member, f.split) not in read}):
            raise DataError(
                f"Nothing was published: split {empty[0]!r} of {member.repo.label} has no rows."
            )


def _trial_warnings(plan: Plan, parts: Sequence[Part], keys: pl.DataFrame) -> Iterator[str]:
    """Warnings from trying each user's scorer file on its member's first sound rows."""
    for which, member in enumerate(plan.members):
        if (scorer := member.own_scorer) and scorer.file:
            is_own = (pl.col("member") == which) & (pl.col("use") != "unpublished")
            first = keys.select(pl.col("position").filter(is_own, "is_sound").head(TRIED_ROWS))
            rows = take(parts, first["position"].to_numpy()).to_pylist() if first.height else []
            if warning := trial_warning(scorer, rows):
                yield warning


def _rule_warnings(scans: Sequence[Scan]) -> Iterator[str]:
    yield from dict.fromkeys(warning for scan in scans for warning in scan.reader_warnings)
    for message, rows in sorted(sum((scan.warnings for scan in scans), Counter[str]()).items()):
        yield f"In {counted(rows, 'row')}, the {message}."


def _curate(
    plan: Plan, parts: Sequence[Part], keys: pl.DataFrame, faulty: pl.DataFrame
) -> list[Decision]:
    is_training, keys = pl.col("use") == "training", keys.drop("content", "upstream")
    evaluation, training = keys.filter(~is_training), rows_where(keys, is_training)
    if (removed := faulty.filter(ON_PURPOSE)).height:
        evaluation = pl.concat([evaluation, training.filter("is_held_out", _among(removed))])
    decisions, last = [], faulty
    for step in plan.steps:
        training = _without(training, last)
        candidates = Candidates(training, evaluation, parts)
        if step.spares_held_out and training["is_held_out"].any():
            held_out = pl.concat([evaluation, training.filter("is_held_out")])
            candidates = Candidates(training.filter(is_held_out=False), held_out, parts)
        decisions.append(step.decide(candidates))
        last = decisions[-1].rejected
    return decisions


def _rejected(
    plan: Plan, keys: pl.DataFrame, faulty: pl.DataFrame, decisions: Sequence[Decision]
) -> pl.DataFrame:
    frames = [faulty.with_columns(match=pl.lit(None, keys["position"].dtype))]
    for step, decision in zip(plan.steps, decisions, strict=True):
        if decision.rejected.height:
            reason = pl.coalesce(pl.col("^reason$"), pl.lit(step.reason.value))
            frames.append(decision.rejected.select(_DECIDED, reason=reason))
    rows = pl.concat(frames, how="diagonal_relaxed").cast({pl.Null: pl.String})
    return rows.with_columns(match_bytes=keys["bytes"].gather(rows["match"]))


def _without(keys: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Empties `keys` a column at a time, so that two filtered copies are never held at once."""
    if rows.is_empty():
        return keys
    stays = keys.select(~_among(rows)).to_series()
    return pl.DataFrame([keys.drop_in_place(name).filter(stays) for name in keys.columns])


def _with_contents(parts: Sequence[Part], kept: pl.DataFrame) -> pl.DataFrame:
    """Take the digests that the scan left out, because it expected these rows to be repeats."""
    content = kept["content"].clone()
    lacking = kept.with_row_index("at").filter(content.is_null()).sort("position")
    for keys, rows in staged_slices(parts, lacking):
        content.scatter(keys["at"], pl.Series(measured(rows)[0]))
    return kept.with_columns(content)


def _findings(
    plan: Plan, decisions: Sequence[Decision], splits: dict[str, Verdicts], others: tuple[str, ...]
) -> Findings:
    found = {s.name: d.findings for s, d in zip(plan.steps, decisions, strict=True) if d.findings}
    return Findings(
        curation=CurationFindings.model_validate(found),
        longest_prompts={
            name: split.kept.select(pl.max("tokens")).item()
            for name, split in splits.items()
            if "tokens" in split.kept.columns and not split.kept["tokens"].has_nulls()
        },
        warnings=tuple(warning for decision in decisions for warning in decision.warnings) + others,
        own_scorers=own_scorers(plan.members),
    )


def _among(rows: pl.DataFrame) -> pl.Expr:
    def are_among(positions: pl.Series) -> pl.Series:
        return pl.Series(np.isin(positions, rows["position"].to_numpy(), kind="table"))

    return pl.col("position").map_batches(are_among, pl.Boolean)


def _beside(keys: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Join by `position`. An array of places is several times as fast as a table of hashes."""
    positions = rows["position"].to_numpy()
    places = np.empty(positions.max(initial=0) + 1, np.uint32)
    places[positions] = np.arange(len(positions))
    return keys.hstack(rows.drop("position")[places[keys["position"].to_numpy()]])


def _version(splits: dict[str, Verdicts], features: Sequence[str], *, is_mix: bool) -> str:
    # Optional columns are filled in, and a mix is renumbered, after the rows' digests are taken.
    late = [*features, *["mix"] * is_mix]
    digest = hashlib.sha256(json.dumps(late).encode() if late else b"")
    for split, verdicts in sorted(splits.items()):
        digest.update(json.dumps([split, verdicts.kept.height, verdicts.reasons]).encode())
        digest.update(verdicts.kept["content"].to_numpy().astype("<u8").data)
        for reason in verdicts.reasons:
            rows = verdicts.rejected.filter(pl.col("reason") == reason.value)["row"]
            digest.update(rows.to_numpy().astype("<i8").data)
    return digest.hexdigest()[:_VERSION_LENGTH]
