"""Multiple-choice questions. The ground truth is the letters of the right options, in order."""

import re
from functools import partial

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.choice_columns import choice_columns
from rlprep.pipelines.kinds.option_answers import chosen_letter, chosen_letters
from rlprep.pipelines.kinds.option_lists import items_of
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.read.formats.labels import LABEL, OPTION
from rlprep.schemas.choice import LETTERS, option_under
from rlprep.schemas.row_rules import TRUTH, Rule, has_text

_SEVERAL = "One or more options may be right."
CHOOSE_SEVERAL = (
    f'{_SEVERAL} Think step by step, and end with "The answer is X", where X is the letter of '
    "every right option, with commas between them."
)


def for_several(instruction: str) -> str:
    """The instruction where several options may be right. It never says how many."""
    if instruction == CHOOSE:
        return CHOOSE_SEVERAL
    return f"{_SEVERAL} Give the letter of every right option. {instruction}"


class Choice(Kind):
    name = "choice"
    rank = 10
    has_options = True

    @property
    def instruction(self) -> str:
        return CHOOSE

    def rules(self, truth: pl.Expr, meta: pl.Expr) -> tuple[Rule, ...]:
        options = meta.str.json_decode(pl.Struct({"options": pl.List(pl.String)})).struct[0]
        count = options.list.len()
        return (
            Rule(
                "options_are_complete",
                "extra_info.meta.options",
                f"needs 2 to {len(LETTERS)} options, none missing or under a wrong label",
                count.is_between(2, len(LETTERS)) & (count == options.list.drop_nulls().list.len()),
            ),
            Rule(
                "letter_names_an_option",
                TRUTH,
                "is not the letter of an option that has text",
                has_text(option_under(truth, options)),
            ),
        )

    def answer(self, column: AnswerColumn) -> Answer:
        assert column.options is not None
        text = column.text(OPTION if column.answer_is in (None, "letter") else LABEL)
        one = chosen_letter(text, column.options, column.answer_is)
        assert one.fault is not None
        rows = pl.struct(answer=text, options=column.options)
        several = rows.map_batches(partial(chosen_letters, reading=column.answer_is), pl.String)
        fault = pl.when(several.is_null()).then(one.fault)
        return Answer(pl.coalesce(several, one.ground_truth), fault)

    def from_text(self, truth: str) -> object:
        is_list = re.fullmatch(r"[A-Z](?:, ?[A-Z])+", truth)
        return "".join(sorted(set(items_of(truth)))) if is_list else truth

    def right_answer(self, reference: str) -> str:
        return ", ".join(reference) if re.fullmatch("[A-Z]+", reference) else reference

    def recognise(self, sample: Sample) -> Guess | None:
        return choice_columns(sample, self.name)


KIND = Choice()
