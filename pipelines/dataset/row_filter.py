"""The one place where rows are rejected or corrected as they are read, whatever the input.

This comes before identity and validation. A rejected row keeps its place in the batch, so the
later stages count it and save it with its reason.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import Batch
from rlprep.pipelines.read.formats.columns import dtype_of
from rlprep.pipelines.read.formats.jsonl import value_of
from rlprep.pipelines.read.formats.labels import stored_as
from rlprep.pipelines.read.formats.values import conformed
from rlprep.pipelines.source import Columns, Record
from rlprep.schemas.manifest import Reason


@dataclass(frozen=True)
class Drafted:
    """A batch of drafts. A rejected row has a code in `reason` and its detail in `fault`."""

    first: int
    """The number of its first row in the upstream split."""
    upstream: pl.DataFrame
    """The same rows as they were read, with the columns that the transform and filters declare."""
    drafts: pl.DataFrame
    is_training: bool
    """Whether its upstream split is for training."""
    tallies: Counter[str] = field(default_factory=Counter)
    """What the filters counted in it. The sums over all batches reach `RowFilter.warnings`."""
    names: tuple[str, ...] = ()
    """The columns of the files that it came from, if a filter declares any."""
    row_tallies: list[pl.Series] = field(default_factory=list)
    """Each holds, for each row, a key of `tallies` that the row counts towards, or null."""

    def reject(self, reason: Reason, details: pl.Series) -> Self:
        """Reject each row whose detail is not null. A row keeps the first reason that it gets."""
        if details.null_count() == len(details):
            return self
        is_new = details.is_not_null() & self.column("reason").is_null()
        drafts = self.drafts.with_columns(
            reason=self.column("reason").set(is_new, reason.value),
            fault=details.zip_with(is_new, self.column("fault").cast(pl.String)),
        )
        return replace(self, drafts=drafts)

    def correct(self, where: pl.Series, **fields: pl.Expr) -> Self:
        """Change these columns of the drafts in the chosen rows, except in rejected ones."""
        chosen = pl.when(where & self.column("reason").is_null())
        changes = {k: chosen.then(new).otherwise(self.column(k)) for k, new in fields.items()}
        return replace(self, drafts=self.drafts.with_columns(**changes))

    def column(self, name: str) -> pl.Series:
        """A column of the drafts. An optional one that this batch lacks is all null."""
        if name in self.drafts.columns:
            return self.drafts[name]
        return pl.repeat(None, self.drafts.height, dtype=pl.String, eager=True)


class RowFilter:
    """Rejects or corrects single rows. A decision that needs all rows is a curation step."""

    treats_repeats_alike: ClassVar[bool] = False
    """Whether it may be spared repeated rows, since it uses no row's number and no `tallies`."""

    @property
    def columns(self) -> Columns:
        """The upstream columns that it reads. The source's own type for a column wins."""
        return {}

    def pinned(self) -> JsonValue:
        """What it depends on besides the recipe, such as a file's digest, for the fingerprint."""
        return None

    def apply(self, batch: Drafted) -> Drafted:
        """Return the batch after `reject` or `correct`. This runs in several threads at once."""
        raise NotImplementedError

    def warnings(self, tallies: Counter[str]) -> Iterable[str]:
        """Whole sentences for the user, from the tallies of every batch in the build."""
        return ()


def filtered(
    batch: Drafted,
    unreadable: pl.Series | None,
    filters: Sequence[RowFilter],
    skipped: pl.Series | None = None,
) -> Drafted:
    """Reject the unreadable and the skipped rows, apply the filters, then reject faulty rows.

    The source's faults come last, so that a filter can remove or mend such a row without its
    counting as invalid.
    """
    if unreadable is not None:
        batch = batch.reject(Reason.INVALID, unreadable)
    if skipped is not None:
        batch = batch.reject(Reason.FILTERED, skipped)
    for row_filter in filters:
        batch = row_filter.apply(batch)
    return batch.reject(Reason.INVALID, batch.column("fault"))


def as_batch(records: Sequence[Record | str], columns: Columns) -> Batch:
    """Take these columns from records. A string in place of one says why it was unreadable."""
    types = {name: dtype_of(declared) for name, declared in columns.items()}
    faults = [r.encode(errors="replace").decode() if isinstance(r, str) else None for r in records]
    values: dict[str, list[object]] = {name: [None] * len(records) for name in types}
    for name, dtype in types.items():
        for index, record in enumerate(records):
            try:
                if not isinstance(record, str):
                    values[name][index] = conformed(value_of(record, name), name, dtype)
            except (ValueError, DataError) as error:
                faults[index] = str(error)
    schema = {name: stored_as(dtype) for name, dtype in types.items()}
    return Batch(pl.DataFrame(values, schema=schema), pl.Series(faults, dtype=pl.String))
