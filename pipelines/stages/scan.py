"""Scan: transform and check a chunk's rows, stage them, and keep only their keys in memory."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.digest import measure
from pipelines.identity import identify
from pipelines.read.chunks import Chunk
from pipelines.rows import assemble, columns_behind, draft
from pipelines.source import Source
from pipelines.stages.resolve import Plan
from pipelines.staging import Part, stage
from schemas.row import ROW


@dataclass(frozen=True)
class Scan:
    parts: list[Part]
    keys: pl.DataFrame
    """One row for each row read: `split`, `row`, `problem`, `answer`, `leak`, `content`, `bytes`,
    and `fault`, which says why it is invalid or else is null."""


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
        faults = _faults(source, rows)
        keys.append(
            identity.select(
                pl.lit(split, pl.Enum(list(source.splits))).alias("split"),
                pl.int_range(first, first + rows.height).alias("row"),
                pl.exclude("row_id"),
                content=content,
                bytes=size,
                fault=faults if batch.faults is None else batch.faults.fill_null(faults),
            )
        )
        parts.append(stage(scratch, rows.to_arrow().cast(ROW)))
        first += rows.height
    return Scan(parts, pl.concat(keys))


def _faults(source: Source, rows: pl.DataFrame) -> pl.Series:
    from schemas.contract import RULES, broken_rules  # Slow to import; an unchanged build skips it.

    details = [
        f"{rule} (made from upstream's {', '.join(map(repr, columns))})"
        if (columns := columns_behind(source, rule.field))
        else str(rule)
        for rule in RULES
    ]
    return pl.Series(details).gather(broken_rules(rows))
