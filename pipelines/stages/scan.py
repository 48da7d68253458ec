"""Scan: transform and check a chunk's rows, stage them, and keep only their keys in memory."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import add

import polars as pl
import pyarrow as pa

from rlprep.pipelines.dataset.row_filter import Drafted
from rlprep.pipelines.read.chunks import Chunk
from rlprep.pipelines.rows.context import PARTS, raw_digests
from rlprep.pipelines.rows.optional_columns import STAGED
from rlprep.pipelines.stages.repeats import SeenRows, Staged
from rlprep.pipelines.stages.resolve import Plan, destination
from rlprep.pipelines.stages.validate import finish
from rlprep.pipelines.staging import Part, Spill
from rlprep.schemas.row import ROW

USE = pl.Enum(["training", "evaluation", "unpublished"])
"""An unpublished row is an evaluation row that was read only to find leaks."""
_WARNINGS, _TALLIES = (pl.selectors.starts_with(start) for start in ("warning ", "tally "))


@dataclass(frozen=True)
class Scan:
    member: int
    """The member's index in the plan."""
    split: str
    parts: list[Part]
    keys: pl.DataFrame
    """The columns that `curate/step.py` and `stages/validate.py` describe, `use` and `upstream`.

    Rows with one `upstream` differ only in their number. Their `content` may be null.
    """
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


def scan(plan: Plan, spill: Spill, seen: SeenRows, work: tuple[int, Chunk]) -> Scan:
    which, chunk = work
    member, split = plan.members[which], chunk.file.split
    tallies: Counter[str] = Counter()

    def stage(batch: Drafted) -> Staged:
        tallies.update(batch.tallies)
        return _stage(plan, spill, which, split, batch)

    # Only a training split loses its repeats, so only there is anything to spare.
    if member.treats_repeats_alike and member.role(split) == "training":
        batches = seen.staged(
            f"{which} {split}",
            member.batches(chunk),
            chunk.first_row,
            lambda batch, first: stage(member.draft(chunk, batch, first)),
        )
    else:
        batches = map(stage, member.drafts(chunk))
    staged = reduce(add, batches)
    keys = staged.keys.rechunk()
    contexts = keys.select(PARTS).with_row_index("at").filter(pl.any_horizontal(pl.col(PARTS) != 0))
    return Scan(
        which,
        split,
        list(staged.parts),
        keys.drop("fault", "reason", *PARTS, _WARNINGS, _TALLIES),
        keys.filter(is_sound=False).select(detail="fault", reason="reason"),
        contexts,
        staged.features,
        staged.scorers,
        _counted(keys.select(_WARNINGS)),
        chunk.warnings,
        tallies + _counted(keys.select(_TALLIES)),
    )


def _stage(plan: Plan, spill: Spill, which: int, split: str, batch: Drafted) -> Staged:
    member, drafts = plan.members[which], batch.drafts
    use = member.role(split) if split in member.splits else "unpublished"
    finished = finish(member, batch, split, destination(plan.recipe, member, split))
    is_sound = finished.keys["fault"].is_null()
    is_published = is_sound & (use != "unpublished")
    warned = (
        pl.when(pl.int_range(pl.len()).is_in(places.implode()), is_published).then(pl.lit(message))
        for message, places in finished.warnings.items()
    )
    keys = finished.keys.with_columns(
        *raw_digests(drafts),
        *(each.alias(f"warning {number}") for number, each in enumerate(warned)),
        *(each.alias(f"tally {number}") for number, each in enumerate(batch.row_tallies)),
        is_sound=is_sound,
        # Two members may read the same row, and only one of them keep it.
        upstream=pl.col("content") ^ pl.lit(which, pl.UInt64),
        bytes=pl.col("bytes").clip(0, 2**31).cast(pl.UInt32),
        member=pl.lit(which, pl.UInt16),
        use=pl.lit(use, USE),
        split=finished.rows["extra_info"].struct["split"].cast(pl.Categorical),
        place=_label(f"{member.label} {split}" if plan.recipe.mix else split),
        row=pl.int_range(batch.first, batch.first + pl.len(), dtype=pl.UInt32),
        **{k: v for s in plan.steps for k, v in s.row_keys(drafts, use == "training").items()},
    )
    groups = [pa.field(name, dtype) for name, dtype in STAGED.items() if name in finished.rows]
    part = spill(finished.rows.to_arrow().cast(pa.schema([*ROW, *groups])))
    scorers = drafts.select("data_source", "scorer").filter(is_published).unique()
    features = frozenset() if use == "unpublished" else finished.optional_columns
    return Staged((part,), keys, features, frozenset(scorers.iter_rows()))


def _counted(columns: pl.DataFrame) -> Counter[str]:
    counts = (column.drop_nulls().value_counts().iter_rows() for column in columns)
    return sum((Counter(dict(each)) for each in counts), Counter[str]())


def _label(text: str) -> pl.Expr:
    return pl.lit(text, pl.Categorical)
