"""Multiple-choice questions. The ground truth is the right option's letter."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

from rlprep.pipelines.extract import letter_at, place_of
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.sample import MOST, Guess, Sample, mostly
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.read.formats.labels import LABEL, OPTION
from rlprep.schemas.choice import LETTERS, option_under
from rlprep.schemas.row_rules import TRUTH, Rule, has_text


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
        return _chosen_letter(text, column.options, column.answer_is)

    def recognise(self, sample: Sample) -> Guess | None:
        if "options" in sample.keys:
            return self._with_options(sample) if "answer" in sample.keys else Guess()
        if mostly(sample.texts, lambda text: re.fullmatch("[A-E]", text)):
            advice = f"The answers are letters. Name `options`, and choose {self.name}."
            return Guess(open={"scorer": advice})
        return None

    def _with_options(self, sample: Sample) -> Guess:
        pairs = [(str(a).strip(), o) for a, o in zip(sample.answers, sample.options, strict=True)]
        readings: dict[str, Callable[[Any], object]] = {
            "letter": lambda pair: re.fullmatch(r"\(?[A-Za-z][).]?", pair[0]),
            "text": lambda pair: pair[0] in pair[1],
        }
        fitting = [reading for reading, fits in readings.items() if mostly(pairs, fits)]
        # One row can show where counting starts: with a 0, or with the number of its options.
        numbers = [(int(a), len(options)) for a, options in pairs if re.fullmatch("[0-9]{1,2}", a)]
        if len(numbers) >= MOST * len(pairs):
            fitting += ["index"] * all(number < count for number, count in numbers)
            fitting += ["position"] * all(0 < number <= count for number, count in numbers)
        if len(fitting) != 1:
            advice = "Say letter, index (from 0), position (from 1) or text."
            return Guess({"scorer": self.name}, {"answer_is": advice})
        has_labels = fitting != ["text"] and mostly(
            sample.options,
            lambda options: re.match(r"(?s)\(?A[).].*\n\(?B[).]", "\n".join(options)),
        )
        keys = {"scorer": self.name, "answer_is": fitting[0]}
        return Guess(keys, has_labelled_options=has_labels)


def _chosen_letter(answer: pl.Expr, options: pl.Expr, reading: str | None) -> Answer:
    """Find the right option's letter. Without `reading`, an ambiguous answer is a fault."""
    number = answer.str.extract(r"^([0-9]{1,3})(?:\.0)?$").cast(pl.Int64)
    by_letter = _typed_letter(answer, options)
    by_text = letter_at(place_of(answer, options))
    quoted = "the answer '" + answer.str.slice(0, 100) + "'"
    if reading:
        letter = {
            "letter": by_letter,
            "index": letter_at(number),
            "position": letter_at(number - 1),
            "text": by_text,
        }[reading]
        names_none = option_under(letter, options).is_null()
        message = f" is not the {reading} of an option, which answer_is says it is"
        return Answer(letter, pl.when(names_none).then(quoted + message))
    by_letter = pl.when(option_under(by_letter, options).is_not_null()).then(by_letter)
    letter = pl.coalesce(by_letter, by_text)
    is_unclear = (by_letter != by_text) | (number <= options.list.len())
    advice = " could name several options: set answer_is to letter, index, position or text"
    fault = (
        pl.when(is_unclear)
        .then(quoted + advice)
        .when(letter.is_null())
        .then(quoted + " is neither the letter nor the text of an option")
    )
    return Answer(letter, fault)


def _typed_letter(answer: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The letter in `b`, `(B)`, or `B. Paris` if that is the text of option B."""
    parts = answer.str.extract_groups(r"(?s)^\(?([A-Za-z])(?:[).:]\s*(.+)?)?$")
    letter, text = parts.struct[0].str.to_uppercase(), parts.struct[1]
    return pl.when(text.is_null() | (text == option_under(letter, options))).then(letter)


KIND = Choice()
