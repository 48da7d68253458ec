"""Rejects the rows that are unfit for RL: those that the source marks, and the kinds in `drop`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.source import Transform
from rlprep.pipelines.unfit.detect import has_images, named_kinds, unfit_kinds
from rlprep.schemas.manifest import Reason
from rlprep.schemas.shaping import UNFIT_KINDS, UnfitKind

_MARKED = "marked:"


@dataclass(frozen=True, eq=False)
class Drop(RowFilter):
    treats_repeats_alike = True

    kinds: tuple[UnfitKind, ...]
    marks: pl.Expr | None = None
    """The source's `unfit`. Unlike the kinds, it applies to evaluation rows too."""

    def pinned(self) -> JsonValue:
        return list(self.kinds)

    def apply(self, batch: Drafted) -> Drafted:
        if self.marks is not None:
            batch = _marked(batch, self.marks)
        if not (batch.is_training and self.kinds):
            return batch
        rows = batch.drafts.with_columns(has_images=has_images(batch.drafts))
        found = unfit_kinds(rows, self.kinds)
        quotes = (f'{kind}: "' + pl.col(kind) + '"' for kind in self.kinds)
        details = found.select(pl.coalesce(quotes)).to_series()
        is_rejected = batch.column("reason").is_not_null()
        batch.row_tallies.append("drop:" + _kinds(details.set(is_rejected, None)))
        return batch.reject(Reason.UNFIT, details)

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        counts = [f"{n:,} {kind}" for kind in UNFIT_KINDS if (n := tallies[f"drop:{kind}"])]
        if counts:
            yield f"'drop' rejected these rows as unfit: {', '.join(counts)}."
        marked = sorted(key for key in +tallies if key.startswith(_MARKED))
        if counts := [f"{tallies[key]:,} {key.removeprefix(_MARKED)}" for key in marked]:
            yield f"The source marks these rows as unfit: {', '.join(counts)}."


def _marked(batch: Drafted, marks: pl.Expr) -> Drafted:
    try:
        rows = batch.upstream.with_columns(batch.drafts["ground_truth"])
        details = rows.with_columns(unfit=marks)["unfit"]
    except pl.exceptions.PolarsError as error:
        raise DataError(f"The transform's `unfit` failed: {first_line(error)}.") from error
    if details.dtype not in (pl.String, pl.Null):
        raise UsageError(f"The transform's `unfit` gives {details.dtype}. Give a text or null.")
    # A row without a question is damage, and still counts as invalid.
    is_open = batch.column("reason").is_null() & (batch.drafts["question"].str.strip_chars() != "")
    marked = pl.select(pl.when(is_open).then(details.cast(pl.String).replace("", None)))
    named = marked.to_series().str.replace(r"^(?:([a-z_]+): |)", "${1}: ")
    named = named.str.replace("^: ", "other: ")
    batch.row_tallies.append(_MARKED + _kinds(named))
    return batch.reject(Reason.UNFIT, named)


def count_kinds(details: pl.Series) -> Counter[str]:
    """Count unfit rows by the kind with which each one's detail begins."""
    return Counter(dict(_kinds(details.drop_nulls()).value_counts().iter_rows()))


def _kinds(details: pl.Series) -> pl.Series:
    return details.str.extract("^([a-z_]+):")


def drop_filter(member: Member, scratch: Path) -> RowFilter | None:
    kinds, transform = named_kinds(member.data.drop), member.source.transform
    marks = transform.unfit if isinstance(transform, Transform) else None
    # A source's marks are about its own scorer. A model that the recipe names can judge more.
    if marks is not None and member.data.scorer:
        kind = kind_for(member.source.scorer)
        if kind.needs_reward_model:
            marks = None
        elif kind.calls_model:
            marks = pl.when(~marks.cast(pl.String).str.starts_with("prose:")).then(marks)
    return Drop(kinds, marks) if kinds or marks is not None else None
