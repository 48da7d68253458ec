"""Whether a version gives other answers to too many of the problems that an earlier one holds.

Memory holds one shard, and a few numbers for each row. Questions are read only if the rows' ids
leave the outcome open, and are then compared only for the rows that differ.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.releases.diff import pair_rows
from rlprep.pipelines.rows.identity import identify_without_options, without_whitespace
from rlprep.pipelines.store.frames import row_groups
from rlprep.pipelines.store.release import Release
from rlprep.schemas.choice import option_under
from rlprep.schemas.row import row_schema

_EXAMPLES = 3
_TRUTH = "reward_model.ground_truth"
_TEXTS = (_TRUTH, "extra_info.question", "extra_info.scorer", "extra_info.meta")


def too_many_changed(before: Release, after: Release, most: float) -> str | None:
    """What changed, if more than the share `most` of the shared problems have another answer."""
    if most >= 1:
        return None
    old, new = _ids(before), _ids(after)
    gone, come = old.join(new, on="id", how="anti"), new.join(old, on="id", how="anti")
    same, at_most = new.height - come.height, min(gone.height, come.height)
    if not at_most or at_most / (same + at_most) <= most:
        return None
    old, new = _identities(before, gone["index"]), _identities(after, come["index"])
    respelled, old, new = pair_rows(old, new, ["problem", "answer"])
    changed = pair_rows(old, new, ["problem"])[0].sort("index")
    shared = same + respelled.height + changed.height
    if changed.is_empty() or changed.height / shared <= most:
        return None
    examples = "; ".join(_examples(before, after, changed.head(_EXAMPLES)))
    return (
        f"{changed.height:,} of the {shared:,} problems that both versions hold have another "
        f"answer, which is over `max_changed` ({most:g}). For example: {examples}. To see more: "
        f"`rlprep diff {before.label} {after.label}`"
    )


def _ids(release: Release) -> pl.DataFrame:
    """A row that is repeated counts once. These hashes are never stored, so polars' own will do."""
    frames = (
        rows.select("index", id=pl.struct("row_id", "ground_truth").hash())
        for rows in _rows(release, ("extra_info.row_id", _TRUTH))
    )
    return pl.concat(frames).filter(pl.col("id").is_first_distinct())


def _identities(release: Release, wanted: pl.Series) -> pl.DataFrame:
    """The keys by which a build compares rows, except that the order of options doesn't count."""
    frames = []
    options = pl.col("options").list.eval(without_whitespace(pl.element())).list.sort()
    for rows in map(_with_right_text, _rows(release, (*_TEXTS, "images"), wanted)):
        keys = identify_without_options(rows)
        problem = pl.struct(keys["problem"], options).hash()
        frames.append(rows.select("index", keys["answer"], problem=problem))
    return pl.concat(frames)


def _with_right_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `options`, and put the right option's text in place of its letter."""
    meta = pl.when(pl.col("scorer").is_in(scorer_names(lambda kind: kind.has_options))).then("meta")
    options = meta.str.json_decode(pl.Struct({"options": pl.List(pl.String)})).struct[0]
    right = option_under(pl.col("ground_truth"), pl.col("options"))
    return rows.with_columns(options).with_columns(ground_truth=pl.coalesce(right, "ground_truth"))


def _examples(before: Release, after: Release, pairs: pl.DataFrame) -> Iterator[str]:
    old, new = (
        _with_right_text(pl.concat(_rows(release, _TEXTS, pairs[index])))
        for release, index in ((before, "index_right"), (after, "index"))
    )
    rows = pairs.join(new, on="index").join(old, left_on="index_right", right_on="index")
    for question, was, now in (
        rows.sort("index").select("question", "ground_truth_right", "ground_truth").iter_rows()
    ):
        yield f'"{excerpt(question, 60)}" was {excerpt(was, 30)!r} and is {excerpt(now, 30)!r}'


def _rows(
    release: Release, columns: Sequence[str], wanted: pl.Series | None = None
) -> Iterator[pl.DataFrame]:
    """The rows of all splits, numbered as `index`. `wanted` chooses among those numbers."""
    start, schema = 0, row_schema(release.manifest.features)
    columns = [column for column in columns if column.partition(".")[0] in schema.names]
    for shard in (shard for split in release.manifest.splits.values() for shard in split.shards):
        at, start = start, start + shard.rows
        if wanted is not None and not wanted.is_between(at, start - 1).any():
            continue
        for group in row_groups(release, [shard], schema, columns):
            rows = group.unnest("extra_info", "reward_model").with_row_index("index", at)
            if wanted is not None:
                rows = rows[wanted.filter(wanted.is_between(at, at + rows.height - 1)) - at]
            at += group.height
            if rows.height:
                yield rows
