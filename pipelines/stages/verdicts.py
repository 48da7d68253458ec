"""A split's kept and rejected rows, and the checks that stop a build with too few sound rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.stages.rejects import examples, rejected_rows
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.staging import Part
from rlprep.schemas.manifest import Reason

_EXAMPLES = 5


@dataclass(frozen=True)
class Verdicts:
    kept: pl.DataFrame
    """Keys, in the order of publication. A mix may repeat some, and each time counts as read."""
    rejected: pl.DataFrame
    """Keys with `reason` and `detail`, in order of `position`."""

    @property
    def read(self) -> int:
        return self.kept.height + self.rejected.height

    @property
    def reasons(self) -> dict[Reason, int]:
        counts = dict(self.rejected["reason"].value_counts().iter_rows())
        return {reason: counts[reason] for reason in Reason if reason in counts}


def check_invalid_share(
    plan: Plan, parts: Sequence[Part], keys: pl.DataFrame, faulty: pl.DataFrame
) -> None:
    """Check each member's splits apart, so that a large member can't hide a broken one.

    Rows that a filter removed on purpose don't count.
    """
    limit = plan.recipe.max_invalid
    places = keys.select("position", "row", "member", "place")
    broken = faulty.filter(pl.col("reason").is_in([Reason.INVALID.value, Reason.UNSCORABLE.value]))
    broken = broken.join(places, on="position", maintain_order="left")
    for (member, place), rows in broken.group_by("member", "place", maintain_order=True):
        read = places.select(
            ((pl.col("member") == member) & (pl.col("place") == place)).sum()
        ).item()
        if (share := rows.height / read) > limit:
            cause = (
                f"{rows.height:,} of {read:,} rows in split {place!r} are invalid or unscorable. "
                f"That is {_percent_over(limit, share)}%, and the limit is {limit * 100:g}%"
            )
            remedy = "Mend the input, or raise --max-invalid to publish the other rows."
            raise _nothing_published(
                plan, parts, rows, cause, remedy if share < 1 else "Mend the input."
            )


def check_not_empty(plan: Plan, parts: Sequence[Part], split: str, verdicts: Verdicts) -> None:
    if not verdicts.read:
        raise DataError(
            f"Nothing was published: no row falls to split {split!r}. Change 'test_share'."
        )
    if verdicts.kept.is_empty():
        cause = f"all {verdicts.read:,} rows of split {split!r} were rejected"
        remedy = "Mend the input, or leave this split out with --split."
        raise _nothing_published(plan, parts, verdicts.rejected, cause, remedy)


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
