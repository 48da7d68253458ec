"""Tell apart: find the rows that share a question and are different problems all the same.

Scan identifies a row by its question and answer. Where rows with one question differ in their
context (`rows/context.py`), this stage works the context into their keys, and into any `row_id`
that they would otherwise share. Every other row is left as it is. docs/reference/rows.md gives the
rule.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.columnar.repeated import repeated_rows
from rlprep.pipelines.dataset.filters.fix import FIXED_FROM
from rlprep.pipelines.rows.context import PARTS, contexts, extended_ids
from rlprep.pipelines.stages.scan import Scan
from rlprep.pipelines.stages.validate import measured, with_ids
from rlprep.pipelines.stages.verdicts import ON_PURPOSE
from rlprep.pipelines.staging import Part, RevisedPart, staged_slices

# A message or a set of arguments is common once it goes with this many questions. It then counts
# as wording if at most this share of them have another answer elsewhere. To reject both answers as
# a conflict takes stronger evidence than to drop a repeat.
_COMMON = 3
_DIFFERING = {"messages": 0.1, "tools": 0.1, "message_details": 0.01}
_LEAKS = ("leak", "leak_without_options")
_KEPT_APART = (
    "question is also another row's, but its system message or earlier turns differ, so they "
    "count as different problems. If a system message is only wording, replace it with `system`"
)


def tell_apart(scans: Sequence[Scan]) -> Sequence[Scan]:
    if (changes := changes_by_context(scans)) is None:
        return scans
    parts = [part for scan in scans for part in scan.parts]
    contents = _new_contents(parts, changes.filter("is_renamed"))
    changes = changes.join(contents, on="position", how="left", maintain_order="left")
    return [_changed(scan, start, changes) for scan, start in with_starts(scans)]


def changes_by_context(scans: Sequence[Scan]) -> pl.DataFrame | None:
    """The `_changes` of the rows that share a question, or None if there are none."""
    if all(scan.contexts.is_empty() for scan in scans):
        return None
    keys = pl.concat(_keys(scan, start) for scan, start in with_starts(scans))
    # Rows that repeat each other change alike, so only the first of them is examined.
    every, keys = keys, keys.filter(pl.col("upstream").is_first_distinct())
    shared = _sharing_a_question(keys)
    if shared.is_empty():
        return None
    parts = [part for scan in scans for part in scan.parts]
    rows = _with_rows_before_fixes(_with_contexts(parts, shared))
    changes = _changes(_without_wording(rows, keys)).drop_nulls("position").drop("position")
    return every.select("position", "bytes", "upstream").join(
        changes, on="upstream", maintain_order="left"
    )


def with_starts(scans: Sequence[Scan]) -> Iterator[tuple[Scan, int]]:
    """Each scan, with the position of its first row."""
    return zip(scans, accumulate((scan.keys.height for scan in scans), initial=0), strict=False)


def _keys(scan: Scan, start: int) -> pl.DataFrame:
    leaks = pl.selectors.by_name(_LEAKS, require_all=False)
    keys = scan.keys.select("problem", "answer", leaks, "bytes", "is_sound", "use", "upstream")
    keys = keys.with_row_index("at").join(scan.contexts, on="at", how="left", maintain_order="left")
    # Invalid rows have no context. They still match as leaks, by their question alone. Rows that
    # were removed on purpose do count, so that removing one changes no other row's id.
    removed = keys.filter(is_sound=False)["at"].filter(scan.faults.select(ON_PURPOSE).to_series())
    has_id = pl.all_horizontal(pl.col("problem", "answer").is_not_null())
    keys = keys.filter(pl.col("is_sound") | (pl.col("at").is_in(removed.implode()) & has_id))
    return keys.with_columns(pl.col(PARTS).fill_null(0), position=pl.col("at") + start)


def _sharing_a_question(keys: pl.DataFrame) -> pl.DataFrame:
    """The rows whose question is also written with another context, or in other whitespace."""
    written = keys.select(PARTS).hash_rows()  # This is never stored, so polars' own will do.
    found = pl.repeat(False, keys.height, eager=True)
    names = [name for name in ("problem", *_LEAKS) if name in keys.columns]
    for name in names:
        repeats = repeated_rows(keys.select(name, written=written), name)
        varied = repeats.group_by(name).agg(varies=pl.min("written") != pl.max("written"))
        found |= keys[name].is_in(varied.filter("varies")[name].implode())
    # Rows that share any key must change together, or they would no longer match.
    shares = pl.any_horizontal(pl.col(n).is_in(pl.col(n).filter("found").implode()) for n in names)
    keys = keys.with_columns(written=written, found=found)
    while found.any() and (found := keys.select(shares).to_series()).sum() > keys["found"].sum():
        keys = keys.with_columns(found=found)
    return keys.filter("found")


def _with_contexts(parts: Sequence[Part], rows: pl.DataFrame) -> pl.DataFrame:
    """Add a digest of each field of the rows' contexts, which is 0 for an empty one."""
    alike = ["problem", "answer", "written"]
    distinct = rows.unique(alike, keep="first", maintain_order=True)
    frames = []
    for keys, staged in staged_slices(parts, distinct):
        has_text = pl.element().struct["content"].is_not_null()  # A removed row may be invalid too.
        found = contexts(staged.with_columns(pl.col("prompt").list.filter(has_text).fill_null([])))
        texts = pl.DataFrame([vars(context) for context in found])
        digests = (pl.Series(c.name, measure(c)[0] * (c != "").to_numpy()) for c in texts)
        meta = pl.col("extra_info").struct["meta"]
        truths = staged.select(
            truth=pl.col("reward_model").struct["ground_truth"],
            old_truth=meta.str.json_path_match(f"$.{FIXED_FROM}[0].answer"),
        )
        frames.append(keys.select(*alike, *digests, *truths, row_id=extended_ids(keys, found)))
    rows = rows.rename({part: f"written_{part}" for part in PARTS})
    return rows.join(pl.concat(frames), on=alike, maintain_order="left")


def _with_rows_before_fixes(rows: pl.DataFrame) -> pl.DataFrame:
    """Add fixed rows as they were, with no position, so that a fix changes no other row's id."""
    others = rows.select("problem", "answer", "leak", old_truth="truth").unique()
    before = rows.drop("position", "answer", "leak").join(others, on=["problem", "old_truth"])
    return pl.concat([rows, before], how="diagonal")


def _without_wording(rows: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """Set to 0 the parts of a context that the rows show to make no difference."""
    is_disputed = pl.col("answer").n_unique().over("problem") > 1
    rows = rows.with_columns(disputed=pl.when(is_disputed).then("problem"))
    for field, share in _DIFFERING.items():
        part = "tools" if field == "tools" else "messages"
        written = f"written_{part}"
        differing = rows.group_by(written).agg(differing=pl.col("disputed").drop_nulls().n_unique())
        common = (
            keys.filter(pl.col(part).is_in(differing[written].implode()))
            .group_by(pl.col(part).alias(written))
            .agg(questions=pl.col("problem").n_unique())
            .join(differing, on=written)
            .filter(
                pl.col("questions") >= _COMMON, pl.col("differing") <= share * pl.col("questions")
            )
        )
        wording = rows.join(common, on=written, how="semi")[field]
        rows = _cleared(rows, field, pl.col(field).is_in(wording.implode()))
    # A question that has the same answer without its only context doesn't need that context.
    for part in ("messages", "tools"):
        is_idle = (pl.col(part).min() == 0) & (pl.col(part).n_unique() == 2)
        rows = _cleared(rows, part, is_idle.over("leak", "answer"))
    return rows


def _cleared(rows: pl.DataFrame, column: str, where: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(pl.col(column) * (~where).cast(pl.UInt64))


def _changes(rows: pl.DataFrame) -> pl.DataFrame:
    """What to work into each row's keys, whether it needs its own id, and whether to warn of it."""
    has_context = pl.any_horizontal(pl.col(PARTS) != 0).cast(pl.UInt64)
    rows = rows.with_columns(
        context=has_context * _digest(rows, *PARTS),
        details=_digest(rows, "message_details", "code_details"),
    )

    def varies(column: str, *within: str) -> pl.Expr:
        return (pl.col(column).min() != pl.col(column).max()).over(within)

    by_facts = varies("messages", "leak", "answer", "tools", "code")
    by_details = varies("message_details", "problem", "context") & varies(
        "answer", "problem", "context"
    )
    return rows.with_columns(
        # `problem` orders a mix, so it changes only where it must.
        own=pl.col("context") * varies("context", "problem").cast(pl.UInt64),
        is_renamed=(pl.col("context") != 0) & varies("context", "problem", "answer"),
        is_doubtful=(by_facts | by_details) & (pl.col("use") == "training") & pl.col("is_sound"),
    ).select(
        "position", "upstream", "row_id", "context", "details", "own", "is_renamed", "is_doubtful"
    )


def _new_contents(parts: Sequence[Part], rows: pl.DataFrame) -> pl.DataFrame:
    """The `content` of these rows once they have their new `row_id`s."""
    frames = [
        keys.select("position", content=measured(with_ids(staged, keys["row_id"]))[0])
        for keys, staged in staged_slices(parts, rows)
    ]
    return pl.concat([rows.clear().select("position", content=pl.lit(0, pl.UInt64)), *frames])


def _changed(scan: Scan, start: int, changes: pl.DataFrame) -> Scan:
    first, end = changes["position"].search_sorted(pl.Series([start, start + scan.keys.height]))
    own = changes[first:end].with_columns(pl.col("position") - start)

    def spread(column: str) -> pl.Series:
        zeros = pl.zeros(scan.keys.height, pl.UInt64, eager=True)
        return zeros.scatter(own["position"], own[column])

    renamed = own.filter("is_renamed")
    keys = scan.keys.with_columns(
        *(pl.col(name) ^ spread("context") for name in _LEAKS if name in scan.keys.columns),
        problem=pl.col("problem") ^ spread("own"),
        content=scan.keys["content"].clone().scatter(renamed["position"], renamed["content"]),
        context=spread("own"),
        details=spread("details"),
    )
    parts: list[Part] = []
    for part, at in zip(
        scan.parts, accumulate((p.rows for p in scan.parts), initial=0), strict=False
    ):
        ids = renamed.select(pl.col("position").cast(pl.Int64) - at, "row_id")
        ids = ids.filter(pl.col("position").is_between(0, part.rows, closed="left"))
        parts.append(RevisedPart(part, partial(_renamed, ids)) if ids.height else part)
    warnings = scan.warnings.copy()
    warnings[_KEPT_APART] += int(own["is_doubtful"].sum())
    return replace(scan, keys=keys, parts=parts, warnings=warnings)


def _renamed(ids: pl.DataFrame, info: pl.DataFrame, wanted: NDArray[np.integer]) -> pl.DataFrame:
    places = pl.DataFrame({"position": wanted.astype(np.int64)})
    new = places.join(ids, on="position", how="left", maintain_order="left")["row_id"]
    return info.with_columns(new.fill_null(info["row_id"]))


def _digest(rows: pl.DataFrame, *columns: str) -> pl.Series:
    return pl.Series(measure(rows.select(columns).to_struct())[0])
