"""A split's kept and rejected rows, and the checks that stop a build with too few sound rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.stages.rejects import examples, rejected_rows
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.staging import Part
from rlprep.schemas.manifest import Reason

_EXAMPLES = 5
# For each reason that removes a row on purpose, the key behind it and how to keep more rows.
_FILTERS = {
    Reason.FILTERED.value: ("'where'", "change the expression"),
    Reason.UNFIT.value: ("'drop'", "name fewer kinds in 'drop'"),
    Reason.BANNED.value: ("'edits'", "ban fewer rows"),
}
_SKIPPED = ("the source file", "have it skip fewer rows")
_SHARES = ("test_share", "validation_share")
ON_PURPOSE = pl.col("reason").is_in(list(_FILTERS))


@dataclass(frozen=True)
class Verdicts:
    kept: pl.DataFrame
    """Keys, in the order of publication. A mix may repeat some, and each time counts as read."""
    rejected: pl.DataFrame
    """Keys with `reason`, `detail` and any match, in order of `position`."""

    @property
    def read(self) -> int:
        return self.kept.height + self.rejected.height

    @cached_property
    def reasons(self) -> dict[Reason, int]:
        runs = self.rejected["reason"].rle().struct.unnest()  # Far fewer strings to hash.
        counts = dict(runs.group_by("value").sum().iter_rows())
        return {reason: counts[reason] for reason in Reason if reason in counts}


def check_invalid_share(
    plan: Plan, parts: Sequence[Part], keys: pl.DataFrame, faulty: pl.DataFrame
) -> None:
    """Check each member's splits apart, so that a large member can't hide a broken one.

    Rows that a filter removed on purpose count neither as broken nor as sound.
    """
    limit = plan.recipe.max_invalid
    places = keys.select("position", "row", "member", "place")
    broken = faulty.filter(pl.col("reason").is_in([Reason.INVALID.value, Reason.UNSCORABLE.value]))
    broken = broken.join(places, on="position", maintain_order="left")
    for (member, place), rows in broken.group_by("member", "place", maintain_order=True):
        is_here = (pl.col("member") == member) & (pl.col("place") == place)
        removed = places[faulty.filter(ON_PURPOSE)["position"]].select(is_here.sum()).item()
        read = places.select(is_here.sum()).item() - removed
        if (share := rows.height / read) > limit:
            cause = (
                f"{rows.height:,} of {read:,} rows in split {place!r} are invalid or unscorable"
                + f", not counting {removed:,} removed on purpose" * bool(removed)
                + f". That is {_percent_over(limit, share)}%, and the limit is {limit * 100:g}%"
            )
            remedy = "Mend the input, or raise --max-invalid to publish the other rows."
            raise _nothing_published(
                plan, parts, rows, cause, remedy if share < 1 else "Mend the input."
            )


def check_members_left(
    plan: Plan, parts: Sequence[Part], keys: pl.DataFrame, faulty: pl.DataFrame
) -> None:
    """Stop a mix if the filters leave a member nothing to train on."""
    if not plan.recipe.mix or faulty.filter(ON_PURPOSE).is_empty():
        return
    training = keys.select("position", "row", "member", "is_sound", "use", "is_held_out")
    training = training.filter(use="training", is_held_out=False)
    emptied = training.filter(~pl.col("is_sound").any().over("member"))
    emptied = emptied.join(faulty, on="position", maintain_order="left")
    for (which,), rows in emptied.group_by("member", maintain_order=True):
        what = f"training rows of {plan.members[which].label}"
        raise _emptied(plan, parts, rows, what, "leave this member out")


def check_not_empty(plan: Plan, parts: Sequence[Part], split: str, verdicts: Verdicts) -> None:
    shares = [k for k in _SHARES if any(getattr(member.data, k) for member in plan.members)]
    if not verdicts.read:
        keys = [key for key in shares if key == f"{split}_share"] or shares
        raise DataError(
            f"Nothing was published: no row falls to split {split!r}. "
            f"Change {' or '.join(map(repr, keys))}."
        )
    if verdicts.kept.is_empty():
        other = None
        if f"{split}_share" in shares:
            other = f"raise '{split}_share'"
        elif len(plan.roles) > 1 and not shares:
            other = "leave this split out with " + ("'split'" if plan.recipe.mix else "--split")
        raise _emptied(plan, parts, verdicts.rejected, f"rows of split {split!r}", other)


def _emptied(
    plan: Plan, parts: Sequence[Part], rows: pl.DataFrame, what: str, other_remedy: str | None
) -> DataError:
    """The error for rows that were all rejected. It names each filter that had a part in that."""
    cause, remedies = f"all {rows.height:,} {what} were rejected", []
    has_where = any(member.data.where for member in plan.members)
    filters = _FILTERS if has_where else _FILTERS | {Reason.FILTERED.value: _SKIPPED}
    if not (plan.recipe.run_solutions or any(member.data.drop for member in plan.members)):
        filters = filters | {Reason.UNFIT.value: ("the source", "mend the input")}
    for reason, (key, remedy) in filters.items():
        if count := (rows["reason"] == reason).sum():
            cause += f", {count:,} by {key}"
            remedies.append(remedy)
    remedy = ", or ".join(filter(None, [*(remedies or ["mend the input"]), other_remedy]))
    return _nothing_published(plan, parts, rows, cause, f"{remedy[0].upper()}{remedy[1:]}.")


def _nothing_published(
    plan: Plan, parts: Sequence[Part], rows: pl.DataFrame, cause: str, remedy: str
) -> DataError:
    lines = examples(rejected_rows(parts, rows.head(_EXAMPLES)))
    name = plan.history.name if plan.recipe.mix else plan.members[0].source.name
    return DataError("\n".join([f"Nothing was published for {name}: {cause}.", *lines, remedy]))


def _percent_over(limit: float, share: float) -> str:
    """The share, with enough digits that it doesn't round down to the limit."""
    texts = [f"{share * 100:.{digits}g}" for digits in range(3, 13)]
    return next((text for text in texts if float(text) > round(limit * 100, 10)), texts[-1])
