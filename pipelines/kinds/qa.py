"""Questions with a short answer in words, of which several may be accepted."""

import json

import polars as pl

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, unquoted
from rlprep.pipelines.kinds.number import NUMBER
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep.pipelines.kinds.short import ShortKind
from rlprep.pipelines.kinds.written import LISTED, NO_LIST, items, short_answer
from rlprep_verl.scorers.qa import targets


class ShortAnswer(ShortKind):
    name = "qa"
    rank = 90
    reads_structures = True

    def answer(self, column: AnswerColumn) -> Answer:
        accepted, fault = self._accepted(column)
        answer = short_answer(accepted, column.decimal)
        return answer._replace(fault=pl.coalesce(fault, answer.fault))

    def _accepted(self, column: AnswerColumn) -> Answer:
        """Several answers come as a list, which a CSV cell may spell as text."""
        if column.json is None:
            return super().answer(column)
        text = unquoted(value := column.json())
        is_list = value.str.starts_with("[") | text.str.contains(LISTED)
        is_object = value.str.starts_with("{") & ~value.str.starts_with('{"target":')
        several = pl.when(is_list).then(text).map_elements(_as_targets, return_dtype=pl.String)
        fault = (
            pl.when(is_object)
            .then(pl.lit("the answer is an object: name its field in 'answer', as in answers.text"))
            .when(is_list & several.is_null())
            .then(pl.lit(NO_LIST))
        )
        return Answer(pl.when(is_list).then(several).otherwise(text), fault)

    def recognise(self, sample: Sample) -> Guess | None:
        lists = [answer for answer in sample.answers if isinstance(answer, list)]
        numbers = list(filter(_has_different_numbers, lists))
        if 5 * len(numbers) > len(sample.answers):
            advice = (
                f"Does any one of {excerpt(str(numbers[0]), 80)} earn the reward? If so, choose "
                f"{self.name}. If a response needs them all, join them in one answer for math."
            )
            return Guess(open={"scorer": advice}, has_several_answers=True)
        has_lists = bool(lists)
        fits = has_lists or sample.is_short
        return Guess({"scorer": self.name}, has_several_answers=has_lists) if fits else None

    def from_targets(self, answers: list[str | None]) -> object:
        return {"target": answers}

    def right_answer(self, reference: str) -> str:
        return targets(reference)[0]


def _has_different_numbers(answers: list[object]) -> bool:
    texts = [str(answer).strip("$ ").replace(",", "") for answer in answers]
    return all(map(NUMBER.fullmatch, texts)) and len(set(map(float, texts))) > 1


def _as_targets(text: str) -> str | None:
    if (answers := items(text)) is None:
        return None
    if len(answers) < 2:
        return "".join(answers)
    return json.dumps({"target": answers}, ensure_ascii=False, separators=(",", ":"))


KIND = ShortAnswer()
