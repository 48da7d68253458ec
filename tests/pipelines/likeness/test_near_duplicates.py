import polars as pl
import pytest

from rlprep.pipelines.likeness.near_duplicates import is_near_duplicate
from rlprep.pipelines.likeness.problems import problems

TANK = "Ann's tank holds 120 litres and loses 15 litres a day. What is the most left after 3 days?"
RIVER = "Does the longest river of Gambia flow into the sea?"
BORN = "Was the famous physicist Einstein born in a small town between 1870 and 1880?"


def repeats(first, second, answer="75", options=None):
    rows = pl.DataFrame({"question": [first, second], "ground_truth": answer})
    one, other = problems(rows.with_columns(options=pl.Series(options)) if options else rows)
    assert is_near_duplicate(one, other) == is_near_duplicate(other, one)
    return is_near_duplicate(one, other)


@pytest.mark.parametrize(
    "other",
    [TANK.upper(), f"Problem 7. {TANK}", TANK.replace("Ann", "Bob"), TANK.replace("tank", "tnak")],
)
def test_one_calculation_in_other_words_is_a_repeat(other):
    assert repeats(TANK, other)


@pytest.mark.parametrize(
    ("old", "new"),
    [("15", "1.5"), ("15", "-15"), ("15", "1 5"), ("15", ".15"), ("3", "3!"), ("most", "least")],
)
def test_another_number_or_pivot_is_another_problem(old, new):
    assert not repeats(TANK, TANK.replace(old, new))


@pytest.mark.parametrize(
    "question", ["How many pears does Ann have?", "How many crates were sold last winter?"]
)
def test_another_question_on_one_passage_is_another_problem(question):
    passage = (
        "Ann and Bob run a small stall at the weekly market in the old town square. Ann has 12 "
        "apples and 12 pears in her basket, while Bob keeps 5 plums under the counter."
    )
    assert not repeats(f"{passage} How many apples does Ann have?", f"{passage} {question}", "12")


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        (RIVER, f"Please tell me: {RIVER}", True),
        (RIVER, RIVER.replace("river", "rivver"), True),
        (RIVER, RIVER.replace("Gambia", "Zambia"), False),
        (RIVER, RIVER.replace("flow", "not flow"), False),
        ("Does Spain border France?", "Does France border Spain?", False),
        (BORN, BORN.replace("Einstein", "Meitner"), False),
    ],
)
def test_without_a_calculation_every_word_counts(first, second, is_repeat):
    assert repeats(first, second, "yes") is is_repeat


@pytest.mark.parametrize(
    ("stem", "right", "is_repeat"),
    [
        ("Which metal is magnetic?", "Iron", True),
        ("Which metal is magnetic?", "None of the above", False),
        ("Which of the following is true?", "Iron", False),
    ],
)
def test_other_wrong_options_matter_only_where_the_question_rests_on_them(stem, right, is_repeat):
    assert repeats(stem, stem, "A", [[right, "Tin"], [right, "Lead"]]) is is_repeat
