"""How two versions differ: in their rows, and in the inputs and settings behind them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from pydantic import BaseModel, JsonValue

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.rows.identity import without_whitespace
from rlprep.pipelines.store.frames import row_groups
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import Manifest
from rlprep.schemas.row import row_schema

# These fields say where a row stands. They shift when another row goes, so they aren't compared.
_PLACE = ("split", "index", "origin", "dataset_version", "row_id")
_EXCERPT_CHARS = 80
_EXAMPLES = 5

# The ways to pair an old row with a new one, the surest first. Only the first means unchanged.
_PAIRINGS = (["content"], ["row_id"], ["problem"], ["origin", "ground_truth"])


class Example(BaseModel):
    index: int
    question: str
    ground_truth: str
    ground_truth_before: str | None = None


class SplitDiff(BaseModel):
    added: int
    removed: int
    changed: int
    unchanged: int
    examples: dict[str, list[Example]]


class Cause(BaseModel):
    what: str
    before: JsonValue
    after: JsonValue


class Diff(BaseModel):
    before: str
    after: str
    splits: dict[str, SplitDiff]
    causes: list[Cause]


def compare(before: Release, after: Release) -> Diff:
    return compare_in_full(before, after)[0]


def compare_in_full(before: Release, after: Release) -> tuple[Diff, pl.DataFrame]:
    """Also each differing row's `split` and `kind`, and its position `before` and `after`."""
    old, new = dict(_facts(before.manifest)), dict(_facts(after.manifest))
    splits = {
        split: _compare_rows(_keys(before, split), _keys(after, split))
        for split in before.manifest.splits | after.manifest.splits
    }
    places = pl.concat(rows.with_columns(split=pl.lit(name)) for name, (_, rows) in splits.items())
    diff = Diff(
        before=before.label,
        after=after.label,
        splits={name: counts for name, (counts, _) in splits.items()},
        causes=[
            Cause(what=what, before=old.get(what), after=new.get(what))
            for what in old | new
            if _stated(old.get(what)) != _stated(new.get(what))
        ],
    )
    return diff, places


def _stated(value: JsonValue) -> JsonValue:
    """An option that is off equals one that an older rlprep lacked. The number 0 is not off."""
    return None if value is False or value in ([], {}) else value


def _facts(manifest: Manifest) -> Iterator[tuple[str, JsonValue]]:
    yield "rlprep version", manifest.rlprep_version
    yield from _leaves("setting", manifest.recipe)
    datasets = Counter(pinned.dataset for pinned in manifest.inputs)
    for pinned in manifest.inputs:
        name = f"input {pinned.dataset}" + f":{pinned.config}" * (datasets[pinned.dataset] > 1)
        yield from _leaves(name, pinned.model_dump(mode="json", exclude={"dataset", "files"}))
        for file in pinned.files:
            yield f"{name} file {file.path}", file.sha256 or f"{file.bytes} bytes"


def _leaves(prefix: str, values: Mapping[str, JsonValue]) -> Iterator[tuple[str, JsonValue]]:
    return ((f"{prefix} {key}", value) for key, value in values.items())


def _keys(release: Release, split: str) -> pl.DataFrame:
    manifest = release.manifest
    frames = [pl.DataFrame(schema=_KEY_COLUMNS)]
    shards = manifest.splits[split].shards if split in manifest.splits else ()
    frames += map(_keys_of, row_groups(release, shards, row_schema(manifest.features)))
    return pl.concat(frames).with_row_index("position")


_KEY_COLUMNS = {
    "index": pl.Int64,
    **dict.fromkeys(("content", "row_id", "problem", "origin"), pl.UInt64),
    "question": pl.String,
    "ground_truth": pl.String,
}


def _keys_of(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.unnest("extra_info", "reward_model")
    rows = rows.with_columns(pl.selectors.matches("^tools_kwargs$").ext.storage())
    # These hashes are never stored, so polars' own will do.
    options = pl.col("meta").str.json_path_match("$.options")
    return rows.select(
        "index",
        content=measure(rows.drop(_PLACE).to_struct())[0],
        row_id=pl.col("row_id").hash(),
        problem=pl.struct(without_whitespace(pl.col("question")), options).hash(),
        origin=pl.col("origin").hash(),
        # Concatenating copies the excerpt. A slice would keep the whole text in memory.
        question=pl.col("question").str.head(_EXCERPT_CHARS) + "",
        ground_truth=pl.col("ground_truth").str.head(_EXCERPT_CHARS) + "",
    )


def pair_rows(
    old: pl.DataFrame, new: pl.DataFrame, key: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The pairs of rows that agree in `key`, and the old and the new rows that are left."""

    def numbered(rows: pl.DataFrame) -> pl.DataFrame:
        # An evaluation split may hold one row twice: each copy pairs once. Ranking is slow.
        repeats = rows.select(key).hash_rows().n_unique() < rows.height
        copy = pl.col("index").rank("ordinal").over(key) if repeats else pl.lit(1)
        return rows.with_columns(copy=copy.cast(pl.UInt32))

    paired = numbered(new).join(numbered(old), on=[*key, "copy"])
    old = old.join(paired, left_on="index", right_on="index_right", how="anti")
    return paired, old, new.join(paired, on="index", how="anti")


def _compare_rows(old: pl.DataFrame, new: pl.DataFrame) -> tuple[SplitDiff, pl.DataFrame]:
    pairs = []
    for key in _PAIRINGS:
        paired, old, new = pair_rows(old, new, key)
        was = "ground_truth" if "ground_truth" in key else "ground_truth_right"
        kept = ("index", "question", "ground_truth", "position", "position_right")
        pairs.append(paired.select(*kept, ground_truth_before=was))
    kinds = {"added": new, "removed": old, "changed": pl.concat(pairs[1:])}
    places = {
        "changed": kinds["changed"].select(before="position_right", after="position").sort("after"),
        "added": new.select(after="position").sort("after"),
        "removed": old.select(before="position").sort("before"),
    }
    counts = SplitDiff(
        unchanged=pairs[0].height,
        examples={
            kind: [Example(**row) for row in rows.sort("index").head(_EXAMPLES).to_dicts()]
            for kind, rows in kinds.items()
        },
        **{kind: rows.height for kind, rows in kinds.items()},
    )
    named = (rows.with_columns(kind=pl.lit(kind)) for kind, rows in places.items())
    return counts, pl.concat(named, how="diagonal")
