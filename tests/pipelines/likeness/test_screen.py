"""The screen may dismiss only the pairs that the comparison of words would keep apart."""

import random
from itertools import product

import polars as pl
import pytest

from rlprep.pipelines.likeness.near_duplicates import is_near_duplicate
from rlprep.pipelines.likeness.problems import problems
from rlprep.pipelines.likeness.screen import may_repeat, outlines
from rlprep.pipelines.likeness.words import classified, is_content, is_maths

TEMPLATES = (
    "Does the longest river of Gambia flow into the sea?",
    "Which of these did Ann build in 1870, and why not before?",
    "Ann's tank holds 120 litres and loses 1.5 litres a day. What is left in it after three days?",
    "一个三角形的面积是多少。 Café ∠ x",
    "Find the",
)
WORDS = ("the", "please", "Zambia", "two", "7", "+", "?", "", "的", "é", r"\frac12", "(a)")
ANSWERS = ("75", "yes", "A", "B", "\N{FULLWIDTH DIGIT THREE}", "")


def edited(text, dice):
    for _ in range(dice.randrange(3)):
        at, word = dice.randrange(len(text) + 1), dice.choice(WORDS)
        start, letter, following, end = text[:at], text[at:][:1], text[at:][1:2], text[at:][2:]
        text = dice.choice(
            [
                start + following + letter + end,
                start + letter * 2 + following + end,
                start + following + end,
                f"{start} {text[at:]}",
                text.replace(" ", "", 1),
                text.replace(dice.choice(text.split(" ")), word, 1),
                f"{word} {text}",
                text.upper(),
            ]
        )
    return text


def passed(drafts, pairs):
    found = outlines(drafts)
    return may_repeat(*(found[list(side)] for side in zip(*pairs, strict=True))).to_list()


def test_no_near_duplicate_is_dismissed():
    dice, size = random.Random(0), 40
    questions = [edited(text, dice) for text in TEMPLATES for _ in range(size)]
    drafts = pl.DataFrame(
        {
            "question": questions,
            "ground_truth": [dice.choice(ANSWERS) for _ in questions],
            "options": [dice.choice([None, ["12", "a mill"]]) for _ in questions],
        }
    )
    found = problems(drafts)
    pairs = [(a, b) for a, b in product(range(len(found)), repeat=2) if a // size == b // size]
    repeats = [is_near_duplicate(found[a], found[b]) for a, b in pairs]
    outcomes = set(zip(repeats, passed(drafts, pairs), strict=True))
    assert outcomes == {(True, True), (False, True), (False, False)}
    assert outlines(drafts)["is_calculation"].to_list() == [each.is_calculation for each in found]


@pytest.mark.parametrize("template", ["Where is {}?", "Did {} sail 3 ships in 1492?"])
def test_rows_that_differ_in_a_name_are_dismissed(template):
    questions = [template.format(name) for name in ("Gambia", "Zambia")]
    assert passed(pl.DataFrame({"question": questions, "ground_truth": "no"}), [(0, 1)]) == [False]


def test_rows_without_any_word_have_an_outline():
    assert passed(pl.DataFrame({"question": ["", "()"], "ground_truth": "1"}), [(0, 1)]) == [True]


def test_a_column_of_tokens_is_classified_as_each_one_is():
    words = ["the", "then", "theory", "two", "twofold", "network", "1.5", "^", "-", "?", "的", "三"]
    assert classified(pl.Series(words)).rows() == [(is_maths(w), is_content(w)) for w in words]
