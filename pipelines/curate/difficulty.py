"""Keeps rows whose pass rate in earlier runs lies in a range, orders them, and records it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.dataset.filters.where_rates import WAITING, WhereOnRates
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.errors import DataError, counted
from rlprep.pipelines.rollouts.dumps import Dump, pin_dumps
from rlprep.pipelines.rollouts.pass_rates import Fate, RolloutCounts, tally
from rlprep.pipelines.rollouts.staged_rows import StagedRows
from rlprep.pipelines.rows.pass_rate import OWN_PREFIX, RATE_FIELDS, rate_fields_in
from rlprep.schemas.curation import Curation
from rlprep.schemas.findings import DifficultyFindings, DifficultyInputs, PinnedDump, RatedRows
from rlprep.schemas.manifest import Reason

_TENTHS = 10
_WHY_LEFT_OUT: dict[Fate, str] = {
    "unmatched": "match no row: they are of other data, or of another wording of these prompts",
    "ambiguous": "match several rows, which have the same text and ground truth",
    "unscored": "have no score that means right or wrong, and no response that can be scored here",
    "unreadable": "are not whole JSON, as when a job is still writing or was killed",
}


@dataclass(frozen=True)
class Difficulty(Step):
    name, reason, spares_held_out = "difficulty", Reason.PASS_RATE, True

    dumps: Sequence[Dump]
    options: Curation
    members: Sequence[Member]

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        if not recipe.rollouts:
            return None
        return cls(pin_dumps(recipe.rollouts, context.scratch), recipe, context.members)

    def inputs(self) -> DifficultyInputs:
        files = (PinnedDump(path=d.name, bytes=d.size, sha256=d.sha256) for d in self.dumps)
        return DifficultyInputs(files=tuple(files))

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        keys = {"rate_fields": rate_fields_in(drafts["meta"])}
        if self._wheres:
            none = pl.repeat(None, drafts.height, dtype=pl.String, eager=True)
            keys[WAITING] = drafts.get_column(WAITING, default=none).cast(pl.Categorical)
        return keys

    @property
    def _wheres(self) -> dict[int, WhereOnRates]:
        filters = ((n, each) for n, member in enumerate(self.members) for each in member.filters)
        return {n: each for n, each in filters if isinstance(each, WhereOnRates)}

    def decide(self, candidates: Candidates) -> Decision:
        rows = StagedRows(candidates.parts)
        is_training = np.ones(len(rows.problems), np.bool_)
        is_training[candidates.evaluation["position"].to_numpy()] = False
        found = tally(self.dumps, rows, is_training, self.members, self.options.rollouts_model)

        positions = candidates.training["position"].to_numpy()
        positions = positions[found.rollouts[positions] >= self.options.min_rollouts]
        passes, rollouts = found.passes[positions], found.rollouts[positions]
        rated = pl.DataFrame(
            {"position": positions, "passes": passes, "of": rollouts, "rate": passes / rollouts}
        )
        low, high = self.options.min_pass_rate, self.options.max_pass_rate
        side = (
            pl.when(pl.col("rate") < low)
            .then(pl.lit(f"below min_pass_rate {low:g}"))
            .otherwise(pl.lit(f"above max_pass_rate {high:g}"))
        )
        tenths = np.bincount(passes * _TENTHS // rollouts, minlength=_TENTHS + 1)
        outside = rated.filter(~pl.col("rate").is_between(low, high)).select(
            "position", detail=pl.format("passed {} of {} rollouts, {}", "passes", "of", side)
        )
        rates = rated.select(
            "position",
            pass_rate="rate",
            pass_rate_model=pl.lit(found.model, pl.String).cast(pl.Categorical),
            pass_rate_rollouts="of",
        )
        filtered = list(self._filtered(candidates.training, rates))
        rejected = pl.concat([*filtered, outside], how="diagonal").unique("position", keep="first")
        changed, notes = _to_write(candidates, rates, found)
        return Decision(
            rejected.sort("position"),
            DifficultyFindings(
                files=self.inputs().files,
                rollouts={str(fate): count for fate, count in found.fates.items()},
                rows=RatedRows(rated=rated.height, unknown=candidates.training.height - len(rated)),
                rows_by_tenth=tuple(tenths.tolist()),
                band=(low, high),
                easy_first=self.options.easy_first,
                model=found.model,
                cut_off=found.cut_off,
            ),
            warnings=self._warnings(found, is_any_rated=not rated.is_empty()) + notes,
            arrange=partial(_easy_first, rated) if self.options.easy_first else None,
            rates=changed,
        )

    def _filtered(self, training: pl.DataFrame, rates: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The rows that `where` removes, now that their rates are known."""
        for member, where in self._wheres.items():
            rows = training.filter(member=member).select("position", WAITING).drop_nulls()
            rows = rows.join(rates, on="position", how="left")
            details = where.late_details(rows)
            if rates.is_empty() and rows.height and not details.has_nulls():
                raise DataError(
                    f"Nothing was published: 'where' needs pass rates, and no training row has "
                    f"{self.options.min_rollouts:,} scored rollouts. Lower 'min_rollouts', or "
                    "give more rollouts of these rows."
                )
            reason = pl.lit(Reason.FILTERED.value)
            yield rows.select("position", detail=details, reason=reason).drop_nulls()

    def _warnings(self, found: RolloutCounts, *, is_any_rated: bool) -> tuple[str, ...]:
        total = sum(found.fates.values())
        warnings = [
            f"{count:,} of {total:,} rollouts were left out, because they {cause}. "
            f"The first is {found.examples[fate]}."
            for fate, cause in _WHY_LEFT_OUT.items()
            if (count := found.fates[fate])
        ]
        if found.cut_off:
            warnings.append(
                f"{found.cut_off:,} of {total:,} rollouts were cut off, and count as they scored. "
                "If training allows longer responses, these pass rates are too low."
            )
        if not is_any_rated:
            warnings.append(
                f"No training row has the {self.options.min_rollouts:,} rollouts that min_rollouts "
                "asks for, so pass rates changed nothing."
            )
        return tuple(warnings)


def _to_write(
    candidates: Candidates, rates: pl.DataFrame, found: RolloutCounts
) -> tuple[pl.DataFrame | None, tuple[str, ...]]:
    """The rows whose `meta` changes, and warnings about the user's own fields."""
    columns = pl.selectors.by_name(
        "position", "is_sound", "rate_fields", WAITING, require_all=False
    )
    keys = pl.concat(k.select(columns) for k in (candidates.training, candidates.evaluation))
    keys = keys.filter("is_sound")
    has_old = (keys["rate_fields"] == len(RATE_FIELDS)).any()
    is_asked = WAITING in keys.columns and keys[WAITING].count() > 0
    notes = []
    if WAITING in keys.columns and not is_asked:
        notes.append(
            "where: the input has its own pass rates, so those were used. To filter by the "
            "measured ones, give 'min_pass_rate' or 'max_pass_rate'."
        )
    # Rows from a recipe with only verl's own rollouts stay as they are, unless it asks for rates.
    if not (found.model or found.has_lines or has_old or is_asked):
        return None, tuple(notes)
    if own := keys["rate_fields"].is_between(1, len(RATE_FIELDS), closed="left").sum():
        notes.append(
            f"In {counted(int(own), 'row')}, meta has its own field with a measured pass "
            f"rate's name. It is kept with a prefix, as in {OWN_PREFIX}{RATE_FIELDS[0]}."
        )
    with_fields = keys.filter(pl.col("rate_fields") > 0).select("position")
    return rates.join(with_fields, on="position", how="full", coalesce=True), tuple(notes)


def _easy_first(rated: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    """Rows of one rate keep their order, which a mix has shuffled. Unknown rows come last."""
    return (
        kept.join(
            rated.select("position", "rate"), on="position", how="left", maintain_order="left"
        )
        .sort("rate", descending=True, nulls_last=True, maintain_order=True)
        .drop("rate")
    )
