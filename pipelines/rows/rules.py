"""All the rules for a row that is to be published: the common ones, and those of each kind."""

from collections.abc import Container
from dataclasses import replace
from functools import cache

import polars as pl

from rlprep.pipelines.kinds import all_kinds
from rlprep.pipelines.kinds.base import Kind
from rlprep.schemas.row_rules import QUESTION_RULE, RELEASE_RULES, TRUTH_RULES, VERL_RULES, Rule


def release_rules(scorers: Container[str] | None = None) -> tuple[Rule, ...]:
    """The rules for rows with these scorers, or with any.

    A cause is listed before its effects: a missing question also empties the prompt.
    """
    return _rules(tuple(kind for kind in all_kinds() if scorers is None or kind.name in scorers))


@cache
def _rules(kinds: tuple[Kind, ...]) -> tuple[Rule, ...]:
    info, reward = pl.col("extra_info").struct, pl.col("reward_model").struct
    of_kinds = []
    for kind in kinds:
        applies = info["scorer"].eq_missing(kind.name)
        # A kind may decode these, so it must not see the values of another kind's rows.
        truth, meta = (pl.when(applies).then(v) for v in (reward["ground_truth"], info["meta"]))
        of_kinds += [replace(rule, holds=~applies | rule.holds) for rule in kind.rules(truth, meta)]
    for_model = info["scorer"].is_in([kind.name for kind in kinds if kind.needs_reward_model])
    style = Rule(
        "style_fits_scorer",
        "reward_model.style",
        "must be `model` for a reward model's rows, and for no others",
        (reward["style"] == "model") == for_model.fill_null(False),
    )
    needs_none = ~info["scorer"].is_in([kind.name for kind in kinds if kind.needs_answer])
    is_without = (needs_none & (reward["ground_truth"] == "")).fill_null(False)
    of_truth = (replace(rule, holds=is_without | rule.holds) for rule in TRUTH_RULES)
    return (QUESTION_RULE, *of_truth, *of_kinds, *VERL_RULES, *RELEASE_RULES, style)
