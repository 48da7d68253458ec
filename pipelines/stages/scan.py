"""Scan: transform and check a chunk's rows, stage them, and keep only their keys in memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from rlprep.pipelines.read.chunks import Chunk
from rlprep.pipelines.rows.context import PARTS, raw_digests
from rlprep.pipelines.rows.optional_columns import STAGED
from rlprep.pipelines.stages.resolve import Plan, destination
from rlprep.pipelines.stages.validate import finish
from rlprep.pipelines.staging import Part
from rlprep.schemas.row import ROW

USE = pl.Enum(["training", "evaluation", "unpublished"])
"""An unpublished row is an evaluation row that was read only to find leaks."""


@dataclass(frozen=True)
class Scan:
    member: int
    """The member's index in the plan."""
    split: str
    parts: list[Part]
    keys: pl.DataFrame
    """The columns that `curate/step.py` and `stages/validate.py` describe, and `use`."""
    faults: pl.DataFrame
    """The `detail` and `reason` of each unsound row, held separately to keep the keys small."""
    contexts: pl.DataFrame
    """The `raw_digests` of each row that has a context, and its place among the keys, `at`."""
    features: frozenset[str]
    scorers: frozenset[tuple[str, str]]
    """The pairs of `data_source` and scorer among the sound rows."""
    warnings: Counter[str]
    """For each row rule that only warns, the number of sound rows that break it."""
    reader_warnings: tuple[str, ...]
    """Whole sentences about the chunk's files. Each chunk of a file repeats them."""
    tallies: Counter[str]
    """What the member's row filters counted."""


def scan(plan: Plan, spill: Callable[[pa.Table], Part], work: tuple[int, Chunk]) -> Scan:
    which, chunk = work
    member = plan.members[which]
    split = chunk.file.split
    use = member.role(split) if split in member.splits else "unpublished"
    target = destination(plan.recipe, member, split)
    parts, keys, contexts = [], [], []
    features: set[str] = set()
    scorers: set[tuple[str, str]] = set()
    warnings: Counter[str] = Counter()
    tallies: Counter[str] = Counter()
    for batch in member.drafts(chunk):
        tallies += batch.tallies
        finished = finish(member, batch, split, target)
        own = {
            k: v for s in plan.steps for k, v in s.row_keys(batch.drafts, use == "training").items()
        }
        digests = raw_digests(batch.drafts).with_row_index("at", batch.first - chunk.first_row)
        contexts.append(digests.filter(pl.any_horizontal(pl.col(PARTS) != 0)))
        keys.append(
            finished.keys.with_columns(
                is_sound=pl.col("fault").is_null(),
                bytes=pl.col("bytes").clip(0, 2**31).cast(pl.UInt32),
                member=pl.lit(which, pl.UInt16),
                use=pl.lit(use, USE),
                split=finished.rows["extra_info"].struct["split"].cast(pl.Categorical),
                place=_label(f"{member.label} {split}" if plan.recipe.mix else split),
                row=pl.int_range(batch.first, batch.first + pl.len(), dtype=pl.UInt32),
                **own,
            )
        )
        groups = [pa.field(name, dtype) for name, dtype in STAGED.items() if name in finished.rows]
        parts.append(spill(finished.rows.to_arrow().cast(pa.schema([*ROW, *groups]))))
        if use != "unpublished":
            features |= finished.optional_columns
            is_sound = finished.keys["fault"].is_null()
            sound = batch.drafts.select("data_source", "scorer").filter(is_sound)
            scorers |= set(sound.unique().iter_rows())
            for message, rows in finished.warnings.items():
                warnings[message] += int(is_sound.gather(rows).sum())
    every = pl.concat(keys)
    faults = every.filter(is_sound=False).select(detail="fault", reason="reason")
    return Scan(
        which,
        split,
        parts,
        every.drop("fault", "reason"),
        faults,
        pl.concat(contexts),
        frozenset(features),
        frozenset(scorers),
        warnings,
        chunk.warnings,
        tallies,
    )


def _label(text: str) -> pl.Expr:
    return pl.lit(text, pl.Categorical)
