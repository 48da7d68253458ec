"""The recipe key `drop`, which rejects the training rows that are unfit for RL."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.unfit.detect import has_images, named_kinds, unfit_kinds
from rlprep.schemas.manifest import Reason
from rlprep.schemas.shaping import UNFIT_KINDS, UnfitKind


@dataclass(frozen=True)
class Drop(RowFilter):
    kinds: tuple[UnfitKind, ...]

    def pinned(self) -> JsonValue:
        return list(self.kinds)

    def apply(self, batch: Drafted) -> Drafted:
        if not batch.is_training:
            return batch
        rows = batch.drafts.with_columns(has_images=has_images(batch.drafts))
        found = unfit_kinds(rows, self.kinds)
        quotes = (f'{kind}: "' + pl.col(kind) + '"' for kind in self.kinds)
        details = found.select(pl.coalesce(quotes)).to_series()
        counts = count_kinds(details.filter(batch.column("reason").is_null()))
        batch.tallies.update({f"drop:{kind}": count for kind, count in counts.items()})
        return batch.reject(Reason.UNFIT, details)

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        counts = [f"{n:,} {kind}" for kind in UNFIT_KINDS if (n := tallies[f"drop:{kind}"])]
        if counts:
            yield f"'drop' rejected these rows as unfit: {', '.join(counts)}."


def count_kinds(details: pl.Series) -> Counter[str]:
    """Count unfit rows by the kind with which each one's detail begins."""
    kinds = details.drop_nulls().str.extract("^([a-z_]+):")
    return Counter(dict(kinds.value_counts().iter_rows()))


def drop_filter(member: Member, scratch: Path) -> RowFilter | None:
    return Drop(kinds) if (kinds := named_kinds(member.data.drop)) else None
