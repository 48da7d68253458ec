"""Applying row rules as named pandera checks."""

from collections.abc import Sequence

import pandera.polars as pandera
import polars as pl
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors

from rlprep.schemas.row import ROW
from rlprep.schemas.row_rules import MEDIA_TAGS, Rule

OPTIONAL_COLUMNS = pl.Schema(
    dict.fromkeys(MEDIA_TAGS, pl.List(pl.String))
    | dict.fromkeys(("agent_name", "tools_kwargs"), pl.String())
)

# Nulls are left to the rules, which can name a nested field.
_COLUMNS = {
    name: pandera.Column(dtype, nullable=True, required=name in ROW.names)
    for name, dtype in (pl.Schema(ROW) | OPTIONAL_COLUMNS).items()
}


def contract(rules: Sequence[Rule]) -> pandera.DataFrameSchema:
    """The columns' types, and one check for each rule, under the rule's name."""

    def check(rule: Rule) -> pandera.Check:
        holds = rule.holds.fill_null(False).alias("holds")
        return pandera.Check(
            lambda data: data.lazyframe.select(holds), name=rule.name, n_failure_cases=1
        )

    return pandera.DataFrameSchema(_COLUMNS, checks=list(map(check, rules)), strict=True)


def broken_rules(rows: pl.DataFrame, rules: Sequence[Rule]) -> dict[Rule, pl.Series]:
    """The rules that any row breaks, in their order, each with the places of those rows.

    A rule about a column that the rows lack is skipped. Wrong columns or types are a fault of
    the code, not of a row, and raise.
    """
    rules = [rule for rule in rules if set(rule.holds.meta.root_names()) <= set(rows.columns)]
    # Each pandera check costs milliseconds for every batch, so one query picks those worth running.
    if all(rows.schema[name] == dtype for name, dtype in pl.Schema(ROW).items()):
        screen = (rule.holds.fill_null(False).all().alias(rule.name) for rule in rules)
        passes = rows.lazy().select(screen).collect().row(0, named=True)
        rules = [rule for rule in rules if not passes[rule.name]]
    try:
        # Pandera's environment variables can switch validation off. They don't reach this one.
        with config_context(
            validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA
        ):
            contract(rules).validate(rows, lazy=True)
    except SchemaErrors as errors:
        if any(error.check_output is None for error in errors.schema_errors):
            raise
        outputs = {error.check.name: error.check_output for error in errors.schema_errors}
        return {r: (~outputs[r.name].lazy().collect().to_series()).arg_true() for r in rules}
    return {}
