"""Takes an exact number of rows for `limit` and from each member of a mix, chosen by a seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from rlprep.pipelines.columnar.digest import seeded_hash
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.schemas.findings import MixFindings, MixShare
from rlprep.schemas.manifest import Reason
from rlprep.schemas.recipe import MixMember
from rlprep.schemas.shaping import Shaping

MAX_REPEATS = 1_000
# By default a small member may be repeated more often, until it has this many rows.
_FEW_ROWS = 1_000_000
# polars numbers rows with 32 bits.
_MAX_ROWS = 2**32 - 2


@dataclass(frozen=True)
class Sampling(Step):
    name, reason, spares_held_out = "mix", Reason.NOT_SAMPLED, True

    shares: Sequence[MixMember]
    """This is empty unless the recipe is a mix."""
    members: Sequence[Shaping]
    labels: Sequence[str]
    total: int | None
    seed: int
    max_repeats: int | None = None
    limit: int | None = None

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe, labels = context.recipe, [member.label for member in context.members]
        members = [member.data for member in context.members]
        if not (recipe.mix or members[0].limit):
            return None
        for member in context.members if recipe.mix else ():
            if all(member.role(split) != "training" for split in member.splits):
                raise UsageError(
                    f"{member.label} has no training split to mix. Name one with 'roles'. "
                    "To validate on it, build it "
                    "alone, name it under 'decontaminate', and give `verl-args` both releases."
                )
        return cls(
            recipe.mix, members, labels, recipe.rows, recipe.seed, recipe.max_repeats, recipe.limit
        )

    def decide(self, candidates: Candidates) -> Decision:
        rows = candidates.training.select("position", "member", "problem", "split")
        over = pl.concat(self._over_limit(rows, n) for n in range(len(self.members)))
        if not self.shares:
            return Decision(over)
        mixed = self._mixed(rows.join(over, on="position", how="anti", maintain_order="left"))
        return replace(mixed, rejected=pl.concat([over, mixed.rejected]))

    def _over_limit(self, rows: pl.DataFrame, member: int) -> pl.DataFrame:
        """The rows that a member's `limit` leaves out. Its training splits share the limit."""
        data, label = self.members[member], self.labels[member]
        rows = rows.filter(member=member) if data.limit else rows.clear()
        limit, splits = data.limit or 0, rows["split"].n_unique()
        if limit < splits:
            raise UsageError(
                f"'limit' is {limit}, but each of the {splits} training splits of {label} needs a "
                "row. Raise it, or choose among them with 'split'."
            )
        # An empty split can't be published, so the first row of each goes before all others.
        rows = _hashed(rows, data.drawing_seed).sort("hash", "position")
        rows = rows.sort(~pl.col("split").is_first_distinct(), maintain_order=True)
        detail = f"'limit' takes {limit:,} of the {rows.height:,} training rows of {label}"
        return (
            rows[min(limit, rows.height) :].select("position").with_columns(detail=pl.lit(detail))
        )

    def _mixed(self, rows: pl.DataFrame) -> Decision:
        available = np.bincount(rows["member"].to_numpy(), minlength=len(self.shares)).tolist()
        if 0 in available:
            raise DataError(
                f"Nothing was published: no row of {self.labels[available.index(0)]} is left after "
                "curation. If an earlier member has the same problems, leave one of the two out."
            )
        wanted = self._quotas(available)
        taken = tuple(
            MixShare(dataset=label, available=has, rows=needs, repeated=max(needs - has, 0))
            for label, has, needs in zip(self.labels, available, wanted, strict=True)
        )
        self._check_repeats(taken)
        has, needs = (pl.lit(pl.Series(n)).gather("member") for n in (available, wanted))
        rows = _hashed(rows, self.seed)
        rank = pl.col("hash").rank("ordinal").over("member") - 1
        copies = rows.select("position", "member", copies=needs // has + (rank < needs % has))
        details = [
            f"the mix takes {m.rows:,} of the {m.available:,} rows of {m.dataset}" for m in taken
        ]
        detail = pl.lit(pl.Series(details)).gather("member")

        def arrange(kept: pl.DataFrame) -> pl.DataFrame:
            counted = kept.join(
                copies.select("position", "copies"), on="position", maintain_order="left"
            )
            each = counted.with_columns(copy=pl.int_ranges("copies")).explode("copy")
            hashes = seeded_hash(each.select("problem", "copy").to_struct(), self.seed)
            return each.sort(pl.lit(hashes), "position").select(kept.columns)

        return Decision(
            copies.filter(copies=0).select("position", detail=detail),
            MixFindings(members=taken),
            warnings=tuple(
                f"The mix has no row of {m.dataset}: its share comes to less than one."
                for m in taken
                if not m.rows
            ),
            arrange=arrange,
        )

    def _check_repeats(self, taken: Sequence[MixShare]) -> None:
        for share, data, m in zip(self.shares, self.members, taken, strict=True):
            cause = "under its 'limit'" if data.limit == m.available else "after curation"
            shortage = (
                f"Nothing was published: the mix needs {m.rows:,} rows of {m.dataset}, which "
                f"has {m.available:,} {cause}."
            )
            if m.repeated and not share.repeat:
                raise DataError(f"{shortage} Ask for fewer, or give it `repeat: true`.")
            limit = self.max_repeats or max(MAX_REPEATS, _FEW_ROWS // m.available)
            if (times := -(-m.rows // m.available)) > limit:
                raise DataError(
                    f"{shortage} A row would appear {times:,} times, and the limit is {limit:,}. "
                    "Check 'rows' and 'weight', or raise 'max_repeats'."
                )
        if (total := sum(m.rows for m in taken)) > _MAX_ROWS:
            raise DataError(
                f"Nothing was published: the mix would have {total:,} rows, and a split can hold "
                f"{_MAX_ROWS:,}. Ask for fewer 'rows'."
            )

    def _quotas(self, available: Sequence[int]) -> list[int]:
        """Members with a weight share what those with a count leave, by largest remainder.

        The mix's `limit` shrinks all of them in proportion.
        """
        quotas = {n: share.rows for n, share in enumerate(self.shares) if share.rows}
        rest = [n for n in range(len(self.shares)) if n not in quotas]
        if not any(share.weight for share in self.shares):
            weights = {n: Fraction(available[n]) for n in rest}
        else:
            weights = {n: Fraction(str(self.shares[n].weight)) for n in rest}
        whole = sum(weights.values()) or Fraction(1)
        if self.total is not None:
            shared = self.total - sum(quotas.values())
        else:
            # Take the most that needs no repeats or, if all may repeat, that uses every row.
            fits = {n: available[n] * whole / weight for n, weight in weights.items() if weight}
            limits = [fit for n, fit in fits.items() if not self.shares[n].repeat]
            shared = int(min(limits) if limits else max(fits.values(), default=0))
        exact = {n: shared * weight / whole for n, weight in weights.items()}
        exact |= {n: Fraction(count) for n, count in quotas.items()}
        total = int(sum(exact.values()))
        if self.limit and self.limit < total:
            exact, total = {n: exact[n] * self.limit / total for n in sorted(exact)}, self.limit
        quotas = {n: int(count) for n, count in exact.items()}
        left = total - sum(quotas.values())
        for n in sorted(exact, key=lambda n: -(exact[n] % 1))[:left]:
            quotas[n] += 1
        return [quotas[n] for n in range(len(self.shares))]


def _hashed(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A row's hash depends on its problem alone, so rows added upstream displace few others."""
    return rows.with_columns(hash=seeded_hash(rows["problem"], seed))
