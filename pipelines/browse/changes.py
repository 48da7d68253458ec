"""The rows in which two versions differ, as pages of pairs."""

from dataclasses import replace
from typing import get_args

import polars as pl

from rlprep.pipelines.browse import rows
from rlprep.pipelines.browse.catalogue import remembered
from rlprep.pipelines.browse.views import Change, ChangeKind, NotFoundError, Page, Row, empty_page
from rlprep.pipelines.errors import UsageError, excerpt
from rlprep.pipelines.releases.diff import Diff, compare_in_full
from rlprep.pipelines.store.release import Release

_compared = remembered(compare_in_full)


def difference(before: Release, after: Release) -> Diff:
    return _compared(before, after)[0]


def page(
    before: Release, after: Release, split: str | None, kind: str | None, number: int, size: int
) -> Page[Change]:
    if kind and kind not in get_args(ChangeKind):
        raise UsageError(f"{excerpt(kind)!r} is no change. Choose changed, added or removed.")
    if split and split not in (splits := before.manifest.splits | after.manifest.splits):
        raise NotFoundError(
            f"Neither version has a split {excerpt(split)!r}. They have: {', '.join(splits)}."
        )
    wanted = {name: value for name, value in (("split", split), ("kind", kind)) if value}
    pairs = _compared(before, after)[1].filter(True, **wanted)
    result = empty_page(number, size, pairs.height)
    pairs = pairs[result.start : result.start + size]
    old, new = _by_place(before, pairs, "before"), _by_place(after, pairs, "after")
    items = [
        Change(how, old.get((name, was)), new.get((name, now)))
        for name, how, was, now in pairs.select("split", "kind", "before", "after").iter_rows()
    ]
    return replace(result, items=items)


def _by_place(release: Release, pairs: pl.DataFrame, side: str) -> dict[tuple[str, int], Row]:
    return {
        (row.split, row.position): row
        for (split,), each in pairs.drop_nulls(side).group_by("split")
        for row in rows.at(release, str(split), each[side], rejected=False)
    }
