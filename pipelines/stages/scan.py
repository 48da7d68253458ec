"""Scan: transform and check a chunk's rows, stage them, and keep only their keys in memory."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.digest import measure
from pipelines.identity import identify
from pipelines.read.chunks import Chunk
from pipelines.rows import assemble, columns_behind, draft
from pipelines.scorability import unscorable
from pipelines.source import Source
from pipelines.stages.resolve import Plan
from pipelines.staging import Part, stage
from schemas.row import ROW


@dataclass(frozen=True)
class Scan:
    parts: list[Part]
    keys: pl.DataFrame
    """One row for each row read: `split`, `row`, `problem`, `answer`, `leak`, `content`, `bytes`,
    `is_invalid`, and `fault`, which says why it is invalid or unscorable, or else is null."""


def scan(plan: Plan, scratch: Path, chunk: Chunk) -> Scan:
    source, split = plan.source, chunk.file.split
    origin = f"{plan.input.dataset}:{plan.input.config}"
    parts, keys = [], []
    first = chunk.first_row
    for batch in chunk.batches(source.columns):
        drafts = draft(source, batch.rows)
        identity = identify(drafts)
        rows = assemble(source, drafts, identity["row_id"], origin=origin, split=split, first=first)
        content, size = measure(rows.to_struct())
        faults = _faults(source, batch.rows, rows)
        faults = faults if batch.faults is None else batch.faults.fill_null(faults)
        keys.append(
            identity.select(
                pl.lit(split, pl.Enum(list(source.splits))).alias("split"),
                pl.int_range(first, first + rows.height).alias("row"),
                pl.exclude("row_id"),
                content=content,
                bytes=size,
                is_invalid=faults.is_not_null(),
                fault=faults.fill_null(unscorable(rows, faults.is_null())),
            )
        )
        parts.append(stage(scratch, rows.to_arrow().cast(ROW)))
        first += rows.height
    return Scan(parts, pl.concat(keys))


def _faults(source: Source, upstream: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """Why each row is invalid, quoting the upstream values that its field was made from."""
    from schemas.contract import RULES, broken_rules  # Slow to import; an unchanged build skips it.

    broken = broken_rules(rows)
    faults = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    for place in broken.drop_nulls().unique():
        rule, where = RULES[place], (broken == place).arg_true()
        details = [str(rule)] * len(where)
        for column in columns_behind(source, rule.field):
            values = upstream[column].gather(where).to_list()
            details = [
                f"{detail}; upstream's {column} is {_quoted(value)}"
                for detail, value in zip(details, values, strict=True)
            ]
        faults = faults.scatter(where, details)
    return faults


def _quoted(value: object) -> str:
    text = "null" if value is None else repr(value)
    return text if len(text) <= 100 else f"{text[:30]}…{text[-69:]}"  # Answers stand at the end.
