"""Select: the decisions that need every row, made on keys alone."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.curate import STEPS
from pipelines.errors import DataError
from pipelines.rejects import examples, rejected_rows
from pipelines.stages.resolve import Plan
from pipelines.stages.scan import Scan
from pipelines.staging import Part
from schemas.manifest import Manifest, Reason

_VERSION_LENGTH = 12
_EXAMPLES = 5


@dataclass(frozen=True)
class Verdicts:
    """What becomes of one split's rows. Both frames are keys, in order of `position`."""

    kept: pl.DataFrame
    rejected: pl.DataFrame
    """Also has `reason` and `detail`."""

    @property
    def read(self) -> int:
        return self.kept.height + self.rejected.height

    @property
    def reasons(self) -> dict[Reason, int]:
        counts = dict(self.rejected["reason"].value_counts().iter_rows())
        return {reason: counts[reason] for reason in Reason if reason in counts}


@dataclass(frozen=True)
class Selection:
    version: str
    parts: Sequence[Part]
    splits: dict[str, Verdicts]
    published_before: Manifest | None


def select(plan: Plan, scans: Sequence[Scan]) -> Selection:
    for file in plan.input.files:
        plan.repo.verify(file)
    # An evaluation split counts even if it isn't published: an empty one would hide every leak.
    read = {scan.keys["split"][0] for scan in scans}
    if empty := sorted({file.split for file in plan.input.files} - read):
        raise DataError(
            f"Nothing was published: split {empty[0]!r} of {plan.repo.label} has no rows."
        )
    parts = [part for scan in scans for part in scan.parts]
    keys = pl.concat(scan.keys for scan in scans).with_row_index("position")
    rejected = _rejections(plan, keys)
    splits = {}
    for split in plan.splits:
        own = keys.filter(pl.col("split") == split)
        splits[split] = Verdicts(
            own.select("position", "content", "bytes").filter(~_among(rejected)),
            own.select("position", "row", "bytes").join(
                rejected, on="position", maintain_order="left"
            ),
        )
        _check_publishable(plan, parts, split, splits[split])
    version = _version(splits)
    return Selection(version, parts, splits, plan.shelf.whole(version))


def _rejections(plan: Plan, keys: pl.DataFrame) -> pl.DataFrame:
    """The `position`, `detail` and `reason` of every row that must go."""
    held_out = [split for split, role in plan.source.splits.items() if role == "evaluation"]
    is_held_out = pl.col("split").is_in(held_out)
    evaluation, training = keys.filter(is_held_out), keys.filter(~is_held_out)
    last = keys.select("position", "is_invalid", detail="fault").drop_nulls()
    found = {
        Reason.INVALID: last.filter("is_invalid").drop("is_invalid"),
        Reason.UNSCORABLE: last.filter(is_invalid=False).drop("is_invalid"),
    }
    for reason, step in STEPS:
        training = training.filter(~_among(last))
        last = found[reason] = step(training, evaluation)
    return pl.concat(rows.with_columns(reason=pl.lit(code.value)) for code, rows in found.items())


def _among(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("position").is_in(rows["position"].implode())


def _check_publishable(plan: Plan, parts: Sequence[Part], split: str, verdicts: Verdicts) -> None:
    rejected, limit = verdicts.rejected, plan.recipe.max_invalid
    broken = rejected.filter(pl.col("reason").is_in([Reason.INVALID, Reason.UNSCORABLE]))
    if verdicts.kept.is_empty():
        shown, cause = rejected, f"all {verdicts.read:,} rows of split {split!r} were rejected"
        remedy = "Mend the input, or leave this split out with --split."
    elif (share := broken.height / verdicts.read) > limit:
        shown = broken
        cause = (
            f"{broken.height:,} of {verdicts.read:,} rows in split {split!r} are invalid or "
            f"unscorable. That is {_percent_over(limit, share)}%, and the limit is {limit * 100:g}%"
        )
        remedy = "Mend the input, or raise --max-invalid to publish the other rows."
    else:
        return
    lines = examples(rejected_rows(parts, shown.head(_EXAMPLES)))
    headline = f"Nothing was published for {plan.source.name}: {cause}."
    raise DataError("\n".join([headline, *lines, remedy]))


def _percent_over(limit: float, share: float) -> str:
    """The share, with enough digits that it doesn't round down to the limit."""
    texts = [f"{share * 100:.{digits}g}" for digits in range(3, 13)]
    return next((text for text in texts if float(text) > round(limit * 100, 10)), texts[-1])


def _version(splits: dict[str, Verdicts]) -> str:
    digest = hashlib.sha256()
    for split, verdicts in sorted(splits.items()):
        digest.update(json.dumps([split, verdicts.kept.height, verdicts.reasons]).encode())
        digest.update(verdicts.kept["content"].to_numpy().astype("<u8").data)
        for reason in verdicts.reasons:
            rows = verdicts.rejected.filter(pl.col("reason") == reason.value)["row"]
            digest.update(rows.to_numpy().astype("<i8").data)
    return digest.hexdigest()[:_VERSION_LENGTH]
