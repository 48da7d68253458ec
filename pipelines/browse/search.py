"""Which rows of a release meet a query."""

from functools import lru_cache

import polars as pl

from rlprep.pipelines.browse.shards import Numbers, Shard, matching
from rlprep.pipelines.browse.views import Query
from rlprep.pipelines.dataset.filters.where_stored import StoredWhere
from rlprep.pipelines.errors import UsageError, excerpt, suggestion
from rlprep.pipelines.store.frames import REJECTED_TEXTS, holds
from rlprep.pipelines.store.rejected import known_reasons
from rlprep.pipelines.store.release import Release
from rlprep.schemas.row import EXTRA_INFO, FIRST_REJECTED_ROW

_PATHS = {
    **{name: name for name in ("data_source", "ability")},
    **{field.name: f"extra_info.{field.name}" for field in EXTRA_INFO},
    "ground_truth": "reward_model.ground_truth",
}
_REJECTED_PATHS = {name: name for name in FIRST_REJECTED_ROW.names}
_TEXTS = ("question", "answer", "ground_truth", "row_id")


def check(release: Release, query: Query, *, rejected: bool) -> None:
    if rejected and query.source:
        raise UsageError("A rejected row has no source. Use `where`, as in origin LIKE 'openai/%'.")
    if query.reason and not rejected:
        raise UsageError("Only a rejected row has a reason. Look among the rejected rows.")
    for what, given, known in (
        ("source", query.source, sorted(release.manifest.scorers)),
        ("reason", query.reason, known_reasons(release)),
    ):
        if given and given not in known:
            raise UsageError(
                f"{release.label} has no {what} {excerpt(given)!r}.{suggestion(given, known)} "
                f"Choose among: {', '.join(known[:30])}."
            )


@lru_cache(8)
def hits(shards: tuple[Shard, ...], query: Query, *, rejected: bool) -> Numbers:
    """Only the columns that the query needs are read. The answer is kept for the next page."""
    paths = _REJECTED_PATHS if rejected else _PATHS
    columns: list[str] = []
    conditions = []
    if query.text and rejected:
        columns += REJECTED_TEXTS
        conditions.append(holds(query.text, pl.selectors.by_name(*columns, require_all=False)))
    elif query.text:
        columns += ["prompt.list.element.content", *(paths[name] for name in _TEXTS)]
        said = pl.col("prompt").list.eval(holds(query.text, pl.element().struct["content"]))
        conditions.append(holds(query.text, pl.col(_TEXTS)) | said.list.any())
    for name, wanted in ("data_source", query.source), ("reason", query.reason):
        if wanted:
            columns.append(name)
            conditions.append(pl.col(name) == wanted)
    where = StoredWhere(query.where, list(paths)) if query.where else None
    if where:
        names = ["meta", "split", *where.names]
        columns += [paths[name] for name in names if name in paths]

    def judge(rows: pl.DataFrame) -> pl.Series:
        verdicts = [*conditions, pl.lit(where.keeps(rows))] if where else conditions
        return rows.select(pl.all_horizontal(verdicts)).to_series()

    found = matching(shards, list(dict.fromkeys(columns)), judge)
    if where:
        where.check()
    return found
