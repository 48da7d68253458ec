"""From a batch of drafts to finished rows, each with its identity and with any fault."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.dataset.member import HELD_OUT, Drafted, Member, held_out
from rlprep.pipelines.read.formats.batch import MAX_ROW_BYTES, TOO_LARGE
from rlprep.pipelines.rows.draft import assemble, columns_behind
from rlprep.pipelines.rows.identity import identify
from rlprep.pipelines.rows.optional_columns import image_faults, in_use, to_stage
from rlprep.pipelines.rows.scorability import unscorable

_GROUPS = {"images": ("images",), "tools": ("agent_name", "tools_kwargs")}


@dataclass(frozen=True)
class Finished:
    rows: pl.DataFrame
    """In the published shape, but for the optional groups, which are flat."""
    keys: pl.DataFrame
    """`problem`, `answer`, `leak`, `content`, `bytes`, `is_held_out`, `is_invalid`, and `fault`,
    which says why a row is invalid or unscorable, or else is null."""
    features: frozenset[str]


def finish(member: Member, batch: Drafted, split: str, destination: str) -> Finished:
    drafts = batch.drafts
    identity = identify(drafts)
    is_held_out = held_out(member, split, drafts)
    rows = assemble(
        drafts,
        identity["row_id"],
        origin=member.origin(split),
        split=pl.when(is_held_out).then(pl.lit(HELD_OUT)).otherwise(pl.lit(destination)),
        first=batch.first,
    )
    uses = in_use(drafts)
    content, size = _measured(rows, drafts, uses)
    faults = _why_invalid(member, batch, rows, size)
    keys = identity.select(
        pl.exclude("row_id"),
        content=content,
        bytes=size,
        is_held_out=is_held_out,
        is_invalid=faults.is_not_null(),
        fault=faults.fill_null(unscorable(rows, faults.is_null())),
    )
    features = frozenset(
        group for group, used in uses.items() if (used & keys["fault"].is_null()).any()
    )
    return Finished(rows.hstack(to_stage(drafts)), keys, features)


def _measured(
    rows: pl.DataFrame, drafts: pl.DataFrame, uses: dict[str, pl.Series]
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Each row's digest and size, with its optional groups."""
    content, size = measure(rows.to_struct())
    for group, is_used in uses.items():
        # A row that doesn't use a group has the same digest whether or not its batch does.
        with_group, more = measure(drafts.select(pl.lit(content), *_GROUPS[group]).to_struct())
        content, size = np.where(is_used.to_numpy(), with_group, content), size + more
    return content, size


def _why_invalid(
    member: Member, batch: Drafted, rows: pl.DataFrame, size: NDArray[np.int64]
) -> pl.Series:
    """A reader's or a source's own words come first, for they are nearest to the cause."""
    drafts, faults = batch.drafts, _contract_faults(member, batch.upstream, rows)
    if "fault" in drafts.columns:
        faults = drafts["fault"].fill_null(faults)
    if "images" in drafts.columns:
        faults = faults.fill_null(image_faults(drafts))
    is_too_large = faults.is_null() & pl.Series(size > MAX_ROW_BYTES)
    return faults.set(is_too_large, f"the row is {TOO_LARGE}")


def _contract_faults(member: Member, upstream: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """The rule that each row breaks, quoting the upstream values that its field was made from."""
    from rlprep.schemas.contract import (  # Slow to import; an unchanged build skips it.
        RULES,
        broken_rules,
    )

    broken = broken_rules(rows)
    faults = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    for place in broken.drop_nulls().unique():
        rule, where = RULES[place], (broken == place).arg_true()
        details = [str(rule)] * len(where)
        for column in columns_behind(member.source, rule.field):
            values = upstream.get_column(column).gather(where).to_list()
            details = [
                f"{detail}; upstream's {column} is {_quoted(value)}"
                for detail, value in zip(details, values, strict=True)
            ]
        faults = faults.scatter(where, details)
    return faults


def _quoted(value: object) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 100 else f"{text[:30]}…{text[-69:]}"  # Answers stand at the end.
