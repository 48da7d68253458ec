"""Prompts whose responses a reward model scores. They have no right answer."""

import polars as pl

from rlprep.pipelines.kinds.base import Kind
from rlprep.schemas.row_rules import NO_TRUTH, TRUTH, Rule
from rlprep_verl.registry import MODEL


class RewardModel(Kind):
    name = MODEL
    rank = 110
    needs_reward_model = True
    needs_answer = False
    reads_structures = True
    left_to = "a reward model"

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        return question, pl.lit("")  # Two answers to one prompt are no conflict.

    def rules(self, truth: pl.Expr, meta: pl.Expr) -> tuple[Rule, ...]:
        return (Rule("model_truth_is_text", TRUTH, NO_TRUTH, truth.is_not_null()),)


KIND = RewardModel()
