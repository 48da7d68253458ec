"""Turns a batch of drafts into finished rows, computes their identity, and validates them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.dataset.holdout import held_out_as
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.rows.context import contexts, extended_ids
from rlprep.pipelines.rows.draft import assemble, columns_behind
from rlprep.pipelines.rows.identity import identify
from rlprep.pipelines.rows.optional_columns import for_rules, in_use, to_stage
from rlprep.pipelines.rows.rules import release_rules
from rlprep.pipelines.rows.scorability import unscorable
from rlprep.schemas.manifest import Reason
from rlprep.schemas.row import ROW

_GROUPS = {"images": ("images",), "tools": ("agent_name", "tools_kwargs")}


@dataclass(frozen=True)
class Finished:
    rows: pl.DataFrame
    """The rows as they will be published, except that the optional columns are not yet nested."""
    keys: pl.DataFrame
    """`problem`, `answer`, `leak`, `content`, `bytes`, `is_held_out`, `reason` and `fault`.
    The last two hold a rejected row's code and message, and are null for a sound row."""
    optional_columns: frozenset[str]
    """The optional groups that any sound row uses."""
    warnings: dict[str, pl.Series]
    """For each warning, the places in the batch of the rows that it concerns."""


def finish(member: Member, batch: Drafted, split: str, destination: str) -> Finished:
    drafts = batch.drafts
    identity = identify(drafts)
    held_out = held_out_as(member.data, batch.is_training, drafts)
    rows = assemble(
        drafts,
        identity["row_id"],
        origin=member.origin(split),
        split=pl.lit(held_out.fill_null(destination)),
        first=batch.first,
    )
    faults, warnings = _apply_rules(member, batch, rows)
    if "fault" in drafts.columns:
        # A message from the reader or the source wins, because it is nearest to the cause.
        faults = drafts["fault"].fill_null(faults)
    staged = rows.hstack(to_stage(drafts))
    if "row_id" in drafts.columns:
        staged = _with_published_ids(
            staged, identity, drafts["row_id"].set(faults.is_not_null(), None)
        )
    content, size = measured(staged)
    faults = faults.set(
        faults.is_null() & pl.Series(size > MAX_ROW_BYTES), f"the row is {TOO_LARGE}"
    )
    is_invalid = faults.is_not_null()
    faults = faults.fill_null(unscorable(rows, ~is_invalid))
    keys = identity.select(
        pl.exclude("row_id"),
        content=content,
        bytes=size,
        is_held_out=held_out.is_not_null(),
        fault=faults,
        reason=pl.coalesce(
            batch.column("reason"),
            pl.when(is_invalid).then(pl.lit(Reason.INVALID.value)),
            pl.when(faults.is_not_null()).then(pl.lit(Reason.UNSCORABLE.value)),
        ),
    )
    uses = in_use(drafts)
    groups = frozenset(group for group, used in uses.items() if (used & faults.is_null()).any())
    return Finished(staged, keys, groups, warnings)


def with_ids(rows: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The rows with these `row_id`s. A null leaves a row's own."""
    row_id = pl.coalesce(ids, pl.field("row_id")).alias("row_id")
    return rows.with_columns(pl.col("extra_info").struct.with_fields(row_id))


def _with_published_ids(rows: pl.DataFrame, identity: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """Keep a release's `row_id` that takes in the row's context, if it still fits the row."""
    places = (ids != identity["row_id"]).arg_true()
    if places.is_empty():
        return rows
    fitting = extended_ids(identity[places], contexts(rows[places]))
    kept = fitting.set(fitting != ids.gather(places), None)
    return with_ids(rows, ids.clear(len(ids)).scatter(places, kept))


def measured(staged: pl.DataFrame) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Each row's digest and size, with its optional groups."""
    content, size = measure(staged.select(ROW.names).to_struct())
    for group, is_used in in_use(staged).items():
        # A row that doesn't use a group has the same digest whether or not its batch does.
        with_group, more = measure(staged.select(pl.lit(content), *_GROUPS[group]).to_struct())
        content, size = np.where(is_used.to_numpy(), with_group, content), size + more
    return content, size


def _apply_rules(
    member: Member, batch: Drafted, rows: pl.DataFrame
) -> tuple[pl.Series, dict[str, pl.Series]]:
    """Return each row's first broken rule, quoting its upstream values, and the warnings."""
    # Pandera is slow to import, and an unchanged build never gets here.
    from rlprep.schemas.contract import broken_rules

    rows = rows.hstack(for_rules(batch.drafts))
    broken = broken_rules(rows, release_rules(set(batch.drafts["scorer"].unique())))
    faults = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    for rule, where in reversed(broken.items()):
        if not rule.rejects:
            continue
        details = [str(rule)] * len(where)
        if rule.detail is not None:
            details = rows[where].select(rule.detail).to_series().to_list()
        for column in columns_behind(member.source, rule.field):
            values = batch.upstream.get_column(column).gather(where).to_list()
            details = [
                f"{detail}; upstream's {column} is {_quoted(value)}"
                for detail, value in zip(details, values, strict=True)
            ]
        faults = faults.scatter(where, details)
    return faults, {str(rule): where for rule, where in broken.items() if not rule.rejects}


def _quoted(value: object) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 100 else f"{text[:30]}…{text[-69:]}"  # The end holds the answer.
