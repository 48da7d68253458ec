"""Multiple-choice questions. The ground truth is the letters of the right options, in order."""

import json
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from rlprep.pipelines.extract import letter_at, place_of
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.option_cells import Options, options_ending, options_in
from rlprep.pipelines.kinds.option_lists import MAY_BE_LIST, items_of
from rlprep.pipelines.kinds.sample import MOST, Guess, Sample, cell, mostly
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.read.formats.labels import LABEL, OPTION
from rlprep.pipelines.source import ColumnType
from rlprep.schemas.choice import LETTERS, option_under, single_option
from rlprep.schemas.row_rules import TRUTH, Rule, has_text

_OPENING = r"[(\[\x{ff08}\x{3010}]? ?"
_CLOSING = r"(?: ?[)\]\x{ff09}\x{3011}][.:]?| ?[.:\x{ff0e}\x{3001}\x{ff1a}])"

_WRONG = r"(incorrect|wrong|distractor)[ _]?(answer|option|choice)?[ _]?[0-9a-e]"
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
        one = _chosen_letter(text, column.options, column.answer_is)
        assert one.fault is not None
        rows = pl.struct(answer=text, options=column.options)
        several = rows.map_batches(partial(_chosen_letters, reading=column.answer_is), pl.String)
        fault = pl.when(several.is_null()).then(one.fault)
        return Answer(pl.coalesce(several, one.ground_truth), fault)

    def from_text(self, truth: str) -> object:
        is_list = re.fullmatch(r"[A-Z](?:, ?[A-Z])+", truth)
        return "".join(sorted(set(items_of(truth)))) if is_list else truth

    def right_answer(self, reference: str) -> str:
        return ", ".join(reference) if re.fullmatch("[A-Z]+", reference) else reference

    def recognise(self, sample: Sample) -> Guess | None:
        keys, options = _find_options(sample)
        if not keys and len(wrong := sample.named(_WRONG)) > 1 and sample.texts:
            keys = {"options": [sample.keys["answer"], *wrong], "shuffle_options": True}
            return Guess(keys | {"scorer": self.name, "answer_is": "text"})
        if keys and "answer" not in sample.keys:
            return Guess(keys) if "options" in keys else None
        answers = [cell(row, sample.keys["answer"]) for row in sample.rows] if keys else []
        named = [(_named(a, found), found) for a, found in zip(answers, options, strict=False)]
        fitting = _readings(named) if keys else []
        # The parts of a problem are labelled too, so only the answers can show that it is a choice.
        is_certain = "options" in keys or "options_in_question" in sample.keys
        if not (is_certain or {"letter", "text"} & set(fitting)):
            keys, fitting = {}, []
        if keys and any(len(items) > 1 for items, _ in named):
            keys["several_right"] = True
        if len(fitting) == 1:
            return Guess(keys | {"scorer": self.name, "answer_is": fitting[0]})
        if keys:
            advice = "Say letter, index (from 0), position (from 1) or text."
            return Guess(keys | {"scorer": self.name}, {"answer_is": advice})
        if mostly(sample.texts, lambda text: re.fullmatch("[A-E]", text)):
            advice = f"The answers are letters. Name `options`, and choose {self.name}."
            return Guess(open={"scorer": advice})
        return None


def _find_options(sample: Sample) -> tuple[dict[str, Any], list[Options]]:
    """The keys that reach the options, if any do, and each row's options."""

    def in_columns(names: Sequence[str]) -> list[Options]:
        cells = ([cell(row, name) for name in names] for row in sample.rows)
        return [options_in(each if len(each) > 1 else each[0], names[0]) for each in cells]

    question = str(sample.keys.get("question", ""))
    asked = re.findall(r"\{([^{}]+?)\??\}", question) or [question]
    names = list(sample.keys.get("options", ()))
    if not names:
        taken = {*asked, sample.keys.get("answer"), sample.keys.get("solution")}
        free = [name for name in dict.fromkeys(chain(*sample.rows)) if name not in taken]
        labelled = [n for n in free if mostly(in_columns([n]), lambda o: o.first and not o.fault)]
        # Numbered steps and scores are labelled too, so digits count only under a telling name.
        names = [
            name
            for name in labelled
            if re.search("(?i)option|choice", name)
            or mostly(in_columns([name]), lambda o: (o.first or "").isalpha())
        ]
        names = names if len(names) == 1 else []
    known = in_columns(names) if names else None
    keys: dict[str, Any] = {"options": names} if names else {}
    texts = ["\n".join(str(cell(row, name) or "") for name in asked) for row in sample.rows]
    ending = list(map(options_ending, texts, known) if known else map(options_ending, texts))
    pairs = list(zip(ending, texts, strict=True))
    is_cut = mostly(pairs, lambda p: not p[0].fault and p[0].question not in (None, p[1]))
    if is_cut or sample.keys.get("options_in_question"):
        return keys | {"options_in_question": True}, ending
    return keys, known or []


def _named(answer: object, options: Options) -> list[str]:
    """What an answer says of each right option. Labels out of order may be a ranking or flags."""
    if answer in (None, "", []):
        return []
    text = json.dumps(answer, default=str) if isinstance(answer, list) else str(answer).strip()
    texts = options.texts or ()
    items = [] if text in texts else items_of(text)
    is_set = items == sorted(set(items)) or set(items) <= set(texts)
    return items if items and is_set else [text]


def _readings(named: list[tuple[list[str], Options]]) -> list[str]:
    """The values of `answer_is` under which nearly all the answers name an option."""
    rows = [(each, o.texts, o.first) for items, o in named for each in items if o.texts]
    schema: dict[str, ColumnType] = {
        "answer": pl.String,
        "options": pl.List(pl.String),
        "first": pl.String,
    }
    frame = pl.DataFrame(rows, schema, orient="row")
    answer, texts, first = map(pl.col, schema)
    by_letter = _chosen_letter(as_letter(answer, texts, first), texts, "letter").ground_truth
    letter, text = frame.select(
        letter=pl.when(single_option(by_letter, texts).is_not_null()).then(by_letter),
        text=_chosen_letter(answer, texts, "text").ground_truth,
    )
    fitting = [found.name for found in (letter, text) if mostly(found.to_list(), bool)]
    if len(fitting) == 2 and letter.equals(text):
        fitting = ["letter"]
    # One row can show where counting starts: with a 0, or with the number of its options.
    numbers = [(int(a), len(texts)) for a, texts, _ in rows if re.fullmatch("[0-9]{1,2}", a)]
    if "letter" not in fitting and numbers and len(numbers) >= MOST * len(rows):
        fitting += ["index"] * all(number < count for number, count in numbers)
        fitting += ["position"] * all(0 < number <= count for number, count in numbers)
    return fitting


def as_letter(answer: pl.Expr, options: pl.Expr, first: pl.Expr) -> pl.Expr:
    """The answer, with a letter in place of a number that the file labels an option with.

    `first` is the label of the row's first option.
    """
    number = answer.str.extract(r"^\(?([0-9]{1,2})(?:\.0|[).])?$").cast(pl.Int64)
    place = number - first.cast(pl.Int64, strict=False)
    is_label = place.is_between(0, options.list.len() - 1)
    return pl.when(is_label).then(letter_at(place)).otherwise(answer)


def _chosen_letter(answer: pl.Expr, options: pl.Expr, reading: str | None) -> Answer:
    """Find the right option's letter. Without `reading`, an ambiguous answer is a fault."""
    number = answer.str.extract(r"^([0-9]{1,3})(?:\.0)?$").cast(pl.Int64)
    typed = answer.str.extract(rf"^{_OPENING}([A-Za-z]){_CLOSING}?$").str.to_uppercase()
    with_label = _label_and_text(answer, options)
    by_letter = pl.coalesce(typed, with_label)
    by_text = pl.coalesce(letter_at(place_of(answer, options)), with_label)
    quoted = "the answer '" + answer.str.slice(0, 100) + "'"
    if reading:
        letter = {
            "letter": by_letter,
            "index": letter_at(number),
            "position": letter_at(number - 1),
            "text": by_text,
        }[reading]
        names_none = single_option(letter, options).is_null()
        message = f" is not the {reading} of an option, which answer_is says it is"
        return Answer(letter, pl.when(names_none).then(quoted + message))
    by_letter = pl.when(single_option(by_letter, options).is_not_null()).then(by_letter)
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


def _chosen_letters(cells: pl.Series, *, reading: str | None) -> pl.Series:
    """The letters for each answer that names no single option, but is a list whose items do."""
    found = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    rows = cells.struct.unnest().with_row_index().filter(pl.col("answer").str.contains(MAY_BE_LIST))
    if rows.is_empty():
        return found
    letter, fault = _chosen_letter(pl.col("answer"), pl.col("options"), reading)
    assert fault is not None
    rows = rows.filter(letter.is_null())
    items = [items_of(text, is_text=reading == "text") or (None,) for text in rows["answer"]]
    rows = rows.with_columns(
        answer=pl.Series(list(map(list, items)), dtype=pl.List(pl.String))
    ).explode("answer")
    rows = rows.select("index", letter=pl.when(fault.is_null()).then(letter))
    joined = pl.col("letter").unique().sort().str.join("", ignore_nulls=False)
    rows = rows.group_by("index").agg(joined).sort("index")
    return found.scatter(rows["index"], rows["letter"])


def _label_and_text(answer: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The letter for `B. Paris` or `2) Paris`, if that is the text of the second option."""
    label = rf"{_OPENING}(?:([A-Za-z])(?:{_CLOSING}|\s)|([0-9]{{1,2}})(?:\)|\.\s))\s*"
    parts = answer.str.extract_groups(f"^{label}")
    number = parts.struct[1].cast(pl.Int64)
    letter = pl.coalesce(parts.struct[0].str.to_uppercase(), letter_at(number - 1))
    once = answer.str.replace(f"^{label}", "")
    option = single_option(letter, options)
    return pl.when((once == option) | (once.str.replace(f"^{label}", "") == option)).then(letter)


KIND = Choice()
