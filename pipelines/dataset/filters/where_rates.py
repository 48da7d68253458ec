"""A `where` that names the pass rate, which only training rows have, and often only after Scan."""

from dataclasses import dataclass, replace

import polars as pl

from rlprep.pipelines.dataset.filters.where import Where, rate_field
from rlprep.pipelines.dataset.filters.where_sql import conditions
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted
from rlprep.pipelines.rows.pass_rate import RATE_FIELDS, rate_fields_in

WAITING = "where_values"
"""The drafts' column that holds, as JSON, the values of a row whose verdict awaits its rate."""


@dataclass(frozen=True, eq=False)
class WhereOnRates(Where):
    awaits_rollouts: bool = False

    def _texts(self, batch: Drafted) -> tuple[dict[str, pl.Series], list[str]]:
        texts, known = super()._texts(batch)
        return texts, [*known, *RATE_FIELDS * self.awaits_rollouts]

    def _for_batch(self, batch: Drafted, texts: dict[str, pl.Series]) -> tuple[Drafted, pl.Expr]:
        names = list(filter(rate_field, texts))
        has_value = pl.any_horizontal(texts[name].is_not_null() for name in names)
        is_spared = ~has_value & (not batch.is_training)
        if self.awaits_rollouts:
            # A user's own column of that name keeps its meaning.
            is_own = has_value & (rate_fields_in(batch.column("meta")) < len(RATE_FIELDS))
            is_spared = ~is_own & set(names).isdisjoint(batch.names)
            values = pl.when(is_spared).then(pl.struct(*pl.DataFrame(texts)).struct.json_encode())
            batch = replace(batch, drafts=batch.drafts.with_columns(values.alias(WAITING)))
        on_rates = {use.column for use in self.uses if rate_field(use.name)}
        return batch, pl.all_horizontal(
            each | is_spared if on_rates & set(each.meta.root_names()) else each
            for each in conditions(self.condition)
        )

    def late_details(self, rows: pl.DataFrame) -> pl.Series:
        """Why each row goes, or null. The rows have the column `WAITING` and the rate's fields."""
        fields = pl.Struct(dict.fromkeys(self.names, pl.String))
        texts = rows[WAITING].cast(pl.String).str.json_decode(fields).struct.unnest().to_dict()
        texts |= {name: rows[key].cast(pl.String) for name in texts if (key := rate_field(name))}
        verdict = self._verdict(self.condition, self._typed(texts), rows[WAITING])
        return self._details(texts, ~verdict.fill_null(False))


def with_rates_in_where(member: Member, *, has_rollouts: bool) -> Member:
    """Rates come from this build's rollouts, or else with the rows of a release."""
    filters = (
        WhereOnRates(**vars(each), awaits_rollouts=has_rollouts)
        if isinstance(each, Where) and any(map(rate_field, each.names))
        else each
        for each in member.filters
    )
    return replace(member, filters=tuple(filters)) if has_rollouts or member.upstream else member
