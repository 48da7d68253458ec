"""A `where` that chooses among a release's rows, by the rules of a build."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from rlprep.pipelines.dataset.filters.where import FIELDS, Where
from rlprep.pipelines.dataset.filters.where_sql import parse
from rlprep.pipelines.dataset.row_filter import Drafted


class StoredWhere:
    """The stored `columns` stand in for the upstream ones, so a field of `meta` comes first."""

    def __init__(self, text: str, columns: Sequence[str]) -> None:
        condition, uses = parse(text)
        self.names = [use.name.lower() for use in uses]
        self._columns = tuple(columns)
        self._reads = {use.name: pl.String for use in uses if use.name.lower() in columns}
        self._where = Where(text, condition, uses, "this release", self._reads)
        self._tallies: list[Counter[str]] = []

    def keeps(self, rows: pl.DataFrame) -> pl.Series:
        """The rows need `meta`, if they have one, and each of `names` that is a column."""
        meta = pl.col("meta").fill_null("{}") if "meta" in rows.columns else pl.lit("{}")
        drafts = rows.with_columns(meta=meta).select(
            pl.selectors.by_name(*FIELDS, "meta", require_all=False)
        )
        upstream = rows.select(**{name: pl.col(name.lower()) for name in self._reads})
        judged = self._where.apply(Drafted(0, upstream, drafts, False, names=self._columns))
        self._tallies.append(judged.tallies)
        return judged.column("reason").is_null()

    def check(self) -> None:
        """After the last rows, raise if none had a name, or had it with the type that was used."""
        if self._tallies:
            list(self._where.warnings(sum(self._tallies, Counter())))
