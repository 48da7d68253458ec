"""Finds a choice's options, and how its answers name them, for `new dataset`."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.option_answers import as_letter, chosen_letter
from rlprep.pipelines.kinds.option_cells import Options, options_ending, options_in
from rlprep.pipelines.kinds.option_lists import items_of
from rlprep.pipelines.kinds.sample import MOST, Guess, Sample, cell, columns_in, mostly
from rlprep.pipelines.source import ColumnType
from rlprep.schemas.choice import single_option

_WRONG = r"(incorrect|wrong|distractor)[ _]?(answer|option|choice)?[ _]?[0-9a-e]"


def choice_columns(sample: Sample, scorer: str) -> Guess | None:
    keys, options = _find_options(sample)
    if not keys and len(wrong := sample.named(_WRONG)) > 1 and sample.texts:
        keys = {"options": [sample.keys["answer"], *wrong], "shuffle_options": True}
        return Guess(keys | {"scorer": scorer, "answer_is": "text"})
    if keys and "answer" not in sample.keys:
        return Guess(keys) if "options" in keys else None
    answers = [cell(row, sample.keys["answer"]) for row in sample.rows] if keys else []
    named = [(_answer_items(a, found), found) for a, found in zip(answers, options, strict=False)]
    fitting = _readings(named) if keys else []
    # The parts of a problem are labelled too, so only the answers can show that it is a choice.
    is_certain = "options" in keys or "options_in_question" in sample.keys
    if not (is_certain or {"letter", "text"} & set(fitting)):
        keys, fitting = {}, []
    if keys and any(len(items) > 1 for items, _ in named):
        keys["several_right"] = True
    if len(fitting) == 1:
        return Guess(keys | {"scorer": scorer, "answer_is": fitting[0]})
    if keys:
        advice = "Say letter, index (from 0), position (from 1) or text."
        return Guess(keys | {"scorer": scorer}, {"answer_is": advice})
    if mostly(sample.texts, lambda text: re.fullmatch("[A-E]", text)):
        advice = f"The answers are letters. Name `options`, and choose {scorer}."
        return Guess(open={"scorer": advice})
    return None


def _find_options(sample: Sample) -> tuple[dict[str, Any], list[Options]]:
    """The keys that reach the options, if any do, and each row's options."""

    def in_columns(names: Sequence[str]) -> list[Options]:
        cells = ([cell(row, name) for name in names] for row in sample.rows)
        return [options_in(each if len(each) > 1 else each[0], names[0]) for each in cells]

    asked = columns_in(str(sample.keys.get("question", "")))
    names = list(sample.keys.get("options", ()))
    if not names:
        taken = {*asked, sample.keys.get("answer"), sample.keys.get("solution")}
        free = [name for name in dict.fromkeys(chain(*sample.rows)) if name not in taken]
        labelled = [n for n in free if mostly(in_columns([n]), lambda o: o.first and not o.fault)]
        # Numbered steps and scores are labelled too, so digits count only if the name says options.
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


def _answer_items(answer: object, options: Options) -> list[str]:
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
    by_letter = chosen_letter(as_letter(answer, texts, first), texts, "letter").ground_truth
    letter, text = frame.select(
        letter=pl.when(single_option(by_letter, texts).is_not_null()).then(by_letter),
        text=chosen_letter(answer, texts, "text").ground_truth,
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
