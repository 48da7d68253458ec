"""What every published row promises, as a pandera schema."""

from dataclasses import dataclass

import pandera.polars as pandera
import polars as pl
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors

from rlprep.schemas.choice import LETTERS, option_under
from rlprep.schemas.row import EXTRA_INFO, ROW

ROLES = ("system", "user", "assistant", "tool")


@dataclass(frozen=True)
class Rule:
    field: str
    complaint: str
    holds: pl.Expr

    def __str__(self) -> str:
        return f"{self.field} {self.complaint}"


def _has_text(text: pl.Expr) -> pl.Expr:
    return text.str.contains(r"\S").fill_null(False)


def _rules() -> tuple[Rule, ...]:
    info, reward = pl.col("extra_info").struct, pl.col("reward_model").struct
    prompt, message = pl.col("prompt").list, pl.element().struct
    is_choice = info["scorer"].eq_missing("choice")
    needs_none = info["scorer"].eq_missing("model") & reward["ground_truth"].is_not_null()
    choice_meta = pl.when(is_choice).then(info["meta"])
    options = choice_meta.str.json_decode(pl.Struct({"options": pl.List(pl.String)})).struct[0]
    empty = "is missing or empty"
    return (
        Rule("extra_info.question", empty, _has_text(info["question"])),
        Rule(
            "reward_model.ground_truth",
            "was not found",
            _has_text(reward["ground_truth"]) | needs_none,
        ),
        Rule(
            "extra_info.meta.options",
            f"needs 2 to {len(LETTERS)} options, none missing or under a wrong label",
            ~is_choice
            | options.list.len().is_between(2, len(LETTERS))
            & (options.list.len() == options.list.drop_nulls().list.len()),
        ),
        Rule(
            "reward_model.ground_truth",
            "is not the letter of an option that has text",
            ~is_choice | _has_text(option_under(reward["ground_truth"], options)),
        ),
        Rule(
            "prompt",
            "has a message whose content is missing or empty",
            prompt.eval(_has_text(message["content"])).list.all(),
        ),
        Rule(
            "prompt",
            f"has a message whose role is not one of {', '.join(ROLES)}",
            prompt.eval(message["role"].is_in(ROLES).fill_null(False)).list.all(),
        ),
        Rule("prompt", "has no user message", prompt.eval(message["role"] == "user").list.any()),
        Rule("reward_model.style", empty, _has_text(reward["style"])),
        Rule(
            "reward_model.style",
            "must be `model` for a reward model's rows, and for no others",
            (reward["style"] == "model") == info["scorer"].eq_missing("model"),
        ),
        Rule("data_source", empty, _has_text(pl.col("data_source"))),
        Rule("ability", empty, _has_text(pl.col("ability"))),
        Rule("extra_info.index", "is missing or negative", info["index"] >= 0),
        Rule("extra_info.meta", "is not a JSON object", info["meta"].str.starts_with("{")),
        *(
            Rule(f"extra_info.{field.name}", "is missing", info[field.name].is_not_null())
            for field in EXTRA_INFO
        ),
    )


RULES = _rules()
"""Causes stand before their effects: a missing question also empties the prompt."""

_FIRST_BROKEN = pl.coalesce(
    pl.when(~rule.holds.fill_null(False)).then(pl.lit(place, pl.UInt8))
    for place, rule in enumerate(RULES)
)

CONTRACT = pandera.DataFrameSchema(
    # Nulls are left to the rules, which can name a nested field.
    {name: pandera.Column(dtype, nullable=True) for name, dtype in pl.Schema(ROW).items()},
    # One check for all rules, because each check costs milliseconds for every batch.
    checks=pandera.Check(
        lambda data: data.lazyframe.select(_FIRST_BROKEN.is_null().alias("holds")),
        name="every rule holds",
        n_failure_cases=1,
    ),
    strict=True,
    ordered=True,
)


def broken_rules(rows: pl.DataFrame) -> pl.Series:
    """For each row, the place in `RULES` of the first rule that it breaks, or null.

    Wrong columns or types are a fault of the code, not of a row, and raise.
    """
    try:
        # Pandera's environment variables can switch validation off. They don't reach this one.
        with config_context(
            validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA
        ):
            CONTRACT.validate(rows, lazy=True)
    except SchemaErrors as errors:
        if any(error.check_output is None for error in errors.schema_errors):
            raise
        return rows.select(_FIRST_BROKEN).to_series()
    return pl.repeat(None, rows.height, dtype=pl.UInt8, eager=True)
