"""Pages of a release's published and rejected rows, single rows, and their images."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rlprep.pipelines.browse.search import check, hits
from rlprep.pipelines.browse.shards import Numbers, Shard, matching, shards_of, take
from rlprep.pipelines.browse.views import Image, NotFoundError, Page, Query, Row, empty_page
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.store.frames import WHOLE_MATCHES, lacking
from rlprep.pipelines.store.release import Release
from rlprep.schemas.row import MATCH_TEXTS, REJECTED_ROW, row_schema

# No SVG is among them, since it can hold a script.
_MEDIA_TYPES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
    rb"(?s)BM....\0\0\0\0": "image/bmp",
}
_NAMED_ROW = re.compile(r"(?:(?:nearly )?repeats |leaks from )?(\S+) row (\d+)(?: has another .*)?")


def reasons(release: Release) -> dict[str, int]:
    counts = (Counter(split.rejected) for split in release.manifest.splits.values())
    return {str(reason): count for reason, count in sum(counts, Counter()).most_common()}


def page(release: Release, query: Query, number: int, size: int, *, rejected: bool) -> Page[Row]:
    shards, found = _found(release, query, rejected=rejected)
    result = empty_page(number, size, len(found))
    numbers = np.asarray(found[result.start : result.start + size], np.int64)
    return replace(result, items=_rows(release, shards, numbers, rejected=rejected))


def frame(release: Release, query: Query, limit: int | None) -> pl.DataFrame:
    """The first published rows that meet the query, with the bytes of their images."""
    if limit is not None and limit < 0:
        raise UsageError(f"The limit is a number of rows, not {limit}.")
    shards, found = _found(release, query, rejected=False)
    schema = row_schema(release.manifest.features)
    runs = take(shards, np.asarray(found[:limit], np.int64), schema.names)
    return pl.concat(map(pl.DataFrame, [rows for *_, rows in runs] or [schema.empty_table()]))


def at(release: Release, split: str, positions: Iterable[int], *, rejected: bool) -> list[Row]:
    """The rows at these positions, in the order of the split."""
    shards, wanted = _shards(release, split, rejected=rejected), sorted(positions)
    count = sum(shard.file.rows for shard in shards)
    if wanted and not 0 <= wanted[0] <= wanted[-1] < count:
        raise NotFoundError(
            f"The split {split} of {release.label} has no such row. It has {count:,} "
            f"{'rejected ' * rejected}rows, which are counted from 0."
        )
    return _rows(release, shards, np.array(wanted, np.int64), rejected=rejected)


def one(release: Release, split: str, position: int, *, rejected: bool) -> Row:
    if not split:
        raise NotFoundError(f"Name a split of the row: {', '.join(release.manifest.splits)}.")
    return at(release, split, [position], rejected=rejected)[0]


def image(release: Release, split: str, position: int, number: int) -> Image:
    count = len(one(release, split, position, rejected=False).values.get("images") or ())
    if not 0 <= number < count:
        raise NotFoundError(f"The row has no such image. It has {count}, counted from 0.")
    ((*_, rows),) = take(_shards(release, split, rejected=False), np.array([position]), ["images"])
    data = (rows["images"][0][number].as_py() or {}).get("bytes") or b""
    for start, media_type in _MEDIA_TYPES.items():
        if re.match(start, data):
            return Image(data, media_type)
    raise NotFoundError(
        "The image is not a PNG, JPEG, GIF, WebP or BMP file, so it isn't shown. Read its bytes "
        "with `Release.scan`."
    )


def _shards(release: Release, split: str | None, *, rejected: bool) -> tuple[Shard, ...]:
    try:
        splits = [split] if split else list(release.manifest.splits)
        return shards_of(release, splits, rejected=rejected)
    except UsageError as error:
        raise NotFoundError(str(error)) from None


def _found(
    release: Release, query: Query, *, rejected: bool
) -> tuple[tuple[Shard, ...], Numbers | range]:
    shards = _shards(release, query.split, rejected=rejected)
    query = replace(query, where=(query.where or "").strip())
    check(release, query, rejected=rejected)
    if query.text or query.source or query.reason or query.where:
        return shards, hits(shards, query, rejected=rejected)
    return shards, range(sum(shard.file.rows for shard in shards))


def _rows(
    release: Release, shards: Sequence[Shard], numbers: Numbers, *, rejected: bool
) -> list[Row]:
    schema = REJECTED_ROW if rejected else row_schema(release.manifest.features)
    columns = ["images.list.element.path" if name == "images" else name for name in schema.names]
    rows = []
    for split, positions, table in take(shards, numbers, columns):
        if rejected:
            whole = pl.DataFrame(table).with_columns(lacking(schema, table.column_names))
            table = whole.with_columns(WHOLE_MATCHES).to_arrow()
        rows += [
            Row(split, *row) for row in zip(positions.tolist(), table.to_pylist(), strict=True)
        ]
    if rejected:
        _add_matches(release, rows)
    return rows


def _add_matches(release: Release, rows: Sequence[Row]) -> None:
    """An older release names a match only in the detail, by its upstream split and number."""
    wanted: dict[str, list[Row]] = {}
    for row in (row for row in rows if not row.values["match_origin"]):
        if named := _NAMED_ROW.fullmatch(row.values["detail"] or ""):
            dataset = (row.values["origin"] or "").rsplit(":", 2)[0]
            wanted.setdefault(f"{dataset}:{named[1]}:{named[2]}", []).append(row)
    published = ["extra_info.origin", "extra_info.question", "reward_model.ground_truth"]
    for rejected, columns in (False, published), (True, ["origin", *MATCH_TEXTS.values()]):
        if not wanted:
            return
        shards = _shards(release, None, rejected=rejected)
        found = matching(shards, columns[:1], lambda group: group["origin"].is_in(list(wanted)))
        for *_, table in take(shards, found, columns):
            for match in pl.DataFrame(table).unnest(pl.selectors.struct()).to_dicts():
                for row in wanted.pop(match["origin"], ()):
                    row.values.update({f"match_{name}": text for name, text in match.items()})
