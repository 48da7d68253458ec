"""Where the answer stands, and whether the response commits to it."""

import random

import pytest

from rlprep_verl.reading.answers import TEMPLATES, final_answer
from rlprep_verl.reading.boxes import MAX_ANSWER_CHARS
from tests.trainer.scoring import boxed, score


def read(response, asked="boxed"):
    return final_answer(response.replace("BOX", r"\boxed"), asked).text


@pytest.mark.parametrize(
    "response",
    [
        "BOX{4} BOX{5}",
        "BOX{4} or maybe BOX{5}",
        "BOX{4}, although it may well turn out as BOX{5}",
        "BOX{4}. Or it is BOX{5}.",
        "BOX{4}. Alternatively, it could be $BOX{5}$.",
        "BOX{4}, or actually BOX{5}",
        "BOX{4} oder BOX{5}",
        "BOX{4}或BOX{5}",
        "BOX{4} or 5",
        "$BOX{4}$ (or possibly $5$)",
        "BOX{4}. Maybe 5.",
        "BOX{4}, 5",
        "BOX{4} or Answer: 5",
        "either 4 or BOX{5}",
        "$x = 4$ or $x = BOX{5}$",
        "Answer: 4 or Answer: 5",
        "Answer: 4\nor 5",
        "#### 4 or #### 5",
        "The answer is 4, or the answer is 5.",
        "<answer>4</answer> or <answer>5</answer>",
        "$x=BOX{4}$ and $y=BOX{5}$",
        "$x=BOX{4}$\n$y=BOX{5}$",
        "\\[x=BOX{4}\\]\n\\[y=BOX{5}\\]",
        "(a) The width is BOX{4}.\n(b) So the height is BOX{5}.",
    ],
)
def test_alternatives_and_parts_make_a_list(response):
    assert read(response) == "4, 5"


@pytest.mark.parametrize(
    "response",
    [
        "BOX{4}. Wait, that is wrong. It is BOX{5}.",
        "BOX{4}. Wait, that is wrong. The answer is 5",
        "BOX{4}. Actually, the answer is 5",
        "BOX{4}. Wait: as x is 2 or 3, we get BOX{5}.",
        "$x = BOX{4}$, so $x + 1 = BOX{5}$.",
        "BOX{5} or BOX{5}",
        "BOX{5}, not BOX{4}",
        "BOX{5}. Wait, let me check. Yes, the answer is correct.",
        "BOX{5}\nI put it in BOX{} as asked.",
        "BOX{5}, in the form BOX{your answer}.",
        "BOX{5}, with the BOX command.",
        "I will use BOX{...}. The answer is 5",
        "BOX{BOX{5}}",
        "$10/2$, or $BOX{5}$",
        "BOX{5} or 10/2",
        "$2x = 10$, or $x = BOX{5}$",
        "BOX{5}. Alternatively, we can add 2 and 3.",
        "$BOX{5}^\\circ$",
        "$BOX{5}\\text{ cm}^2$",
        "- $BOX{5}$",
        "**BOX{5}**",
        "$5!/4!=BOX{5}$",
        "BOX{5}!",
        "$BOX 5$",
        "Antwort: 5",
        "【答案】5",
    ],
)
def test_the_answer_that_the_response_settles_on_is_read(response):
    assert read(response) == "5"


@pytest.mark.parametrize(
    "response",
    [
        "It is not BOX{5}.",
        "$x \\ne BOX{5}$",
        "BOX{5} is wrong.",
        "BOX{5}. Wait, that is wrong.",
        "BOX{5}, not BOX{5}",
        "BOX{5} or more",
        "-BOX{5}",
        "-$BOX{5}$",
        "BOX{5}+1",
        "$2 \\cdot BOX{5}$",
        "BOX{5}^2",
        "BOX{5}\\pi",
        "1BOX{5}",
        "BOX{5}.5",
        "$BOX{5}!$",
        "\\frac{BOX{5}}{2}",
        "\\frac{2}{BOX{5}}",
        "\\sqrt{BOX{5}}",
        "BOX{1 + BOX{5}}",
        "BOX{4, BOX{5}}",
        "BOX{5} million",
        "It is $BOX{5}$ million.",
        "Answer: -BOX{5}",
        "BOX{5}. So BOX{6",
        "I don't think the answer is 5.",
        "The answer cannot be 5.",
        "Wrong Answer: 5",
        "#### 5\nNo, that is wrong.",
        "<answer>5</answer> or six",
        "It is not <answer>5</answer>.",
    ],
)
@pytest.mark.parametrize("asked", ["boxed", "hashes"])
def test_an_answer_that_is_denied_or_only_an_operand_is_none(response, asked):
    assert read(response, asked) == ""


@pytest.mark.parametrize(
    "response",
    [
        "#### 5" + " " * MAX_ANSWER_CHARS + "or 6",
        "Answer: 5" + " " * MAX_ANSWER_CHARS + "or 6",
        "not" + " " * MAX_ANSWER_CHARS + "5",
        "BOX{4} " + "BOX{5} " * 100,
        "<answer>4</answer>" + "<answer>5</answer>" * 100,
        "BOX 5" + " " * 300 + "+ 1",
        "#### 5\nBOX{" + "6" * MAX_ANSWER_CHARS + "}",
    ],
    ids=range(7),
)
def test_a_limit_is_never_a_match(response):
    assert read(response) == ""


def test_a_numbered_heading_is_no_answer():
    assert read("#### 1. Add them\nThat makes 5.", "hashes") == "That makes 5."


@pytest.mark.parametrize("scorer", ["number", "math"])
def test_doubled_braces_are_read(scorer):
    assert score(scorer, "14", boxed("{14}"))["score"] == 1


def test_neither_of_two_offered_values_is_paid_in_any_pair_of_formats():
    chance = random.Random(0)
    for _ in range(300):
        values = chance.sample(range(1, 100), 2)
        offers = [chance.choice(list(TEMPLATES.values())).format(value) for value in values]
        response = chance.choice([" or ", ", or maybe ", "\nOr perhaps "]).join(offers)
        meta = {"answer_format": chance.choice(list(TEMPLATES))}
        for value in values:
            assert score("number", str(value), response, meta)["score"] == 0, (response, meta)
