"""Which part of a response counts."""

import random
import time

import pytest

from rlprep_verl.reading.answers import TEMPLATES, final_answer
from rlprep_verl.reading.response import answering_part
from tests.trainer.scoring import score

PENS = "Tom has 8 pens and gives away 4. How many are left?"
META = {"options": ["cat", "dog", "fish", "bird"]}


def paid(response, reference="5", question=""):
    """The scores of all scorers that can take the reference."""
    scorers = ["choice"] if reference.isalpha() else ["number", "math"]
    return {score(scorer, reference, response, META, question)["score"] for scorer in scorers}


@pytest.mark.parametrize(
    "response",
    [
        r"<think>It is \boxed{5}.",
        r"<think>Hm.</think>\boxed{5}<think>Is it? Yes.",
        "Part (1) is done.\n\n(5) Next, to find the least value of",
        "Part (1) is done.\n\n(5) Next, we find the least value",
        "so we get 5 +",
        "so we get 5 =",
        "Then she has 5 and",
        "Then she has 5,",
        "Then she has 5 eggs to sell at the local market",
        "She has 5 eggs. Then she sells",
        "She has 5 so she needs",
        "Dann hat sie 5 und",
        "Entonces tiene 5 y",
        "У неё 5 и",  # noqa: RUF001
        "她有5个和",
        r"\boxed{5}. But wait, let me",
        r"\boxed{5}, but wait",
        r"\boxed{5}. But wait, if x is 5",
        "\\boxed{5}\nWe verify this by substituting",
        "\\boxed{5}\nCheck: \\(2 + 3",
        "#### 5\nOn the other hand",
        "#### 5\n####",
        "#### 5 +",
        "The answer is 5 because",
        "The answer is 5. The final answer is",
        "Answer: 5\nAnswer:",
        r"\boxed{5}. No, it is \boxed{6",
        r"#### 5" + "\n" + r"\boxed{6.",
        r"\boxed{5} \boxed",
        "<answer>5</answer> No: <answer>6.",
        "<answer>5",
    ],
)
def test_a_response_that_was_cut_off_earns_nothing(response):
    assert paid(response) == {0}


@pytest.mark.parametrize(
    "response",
    [
        "The answer is 5",
        "#### 5 dollars",
        "She has 5 eggs left",
        r"So there are \boxed{5} ways to do it",
        "\\boxed{5}\nSo there are 5 apples",
        "\\boxed{5}\nHope this helps",
        "She has 5.<|im_end|>",
        "5</s>",
        "#### 5<|endoftext|>Write about 7 cats and",
        "<think>Maybe 4 and</think>5",
        "The perimeter is **5 m**.\n\nI hope this helps!",
        "It comes to 5. Let me know if you have any questions.",
        "It comes to 5.\nLet me know if...",
        "It comes to 5.\nI hope this helps! \N{GRINNING FACE}",
        "She has 5 left.\n\nQuestion: Tom has 3 apples and buys 4. How many?\nHe has 7.",
        "It comes to 5.\n\nWould you like another example?",
        "Final Answer: The final answer is $5$. I hope it is correct.",
        "So\n$$\n5\n$$",
        "So\n\\[\nx = 5\n\\]",
        "```\n5\n```",
        "<answer>5</answer>\nI used <answer> tags.",
        "\\boxed{5}\nWhy does this make sense?",
    ],
)
def test_a_finished_response_needs_no_full_stop_and_may_sign_off(response):
    assert paid(response) == {1}


@pytest.mark.parametrize(
    "response", ["Answer: B", "The answer is B. the loud dog", "B\n\nHope that helps!", "B) dog"]
)
def test_a_letter_needs_no_full_stop(response):
    assert paid(response, "B") == {1}


@pytest.mark.parametrize(
    ("question", "response"),
    [
        (PENS, PENS),
        ("", PENS),
        ("", "Is it 4?"),
        ("", "The answer is 4?"),
        ("", r"Is it \boxed{4}?"),
        (PENS, PENS.upper().replace(" ", "  ")),
        (PENS, PENS.replace(" ", "\n")),
        (PENS, "Tom has 8 pens and gives away 4."),
        (PENS, "You said: tom has 8 pens and gives away 4"),
        (PENS, f"{PENS} Let's think step by step."),
        (PENS, f"{PENS}\nA. 2\nB. 3\nC. 4"),
        (PENS, f"Question: {PENS}\n{PENS}"),
        (r"Ann wrote \boxed{4}. Find her number.", r"Ann wrote \boxed{4}. Find her number."),
        ("Bob says the answer is 4. Check it.", "Bob says the answer is 4."),
        ("Copy the line below.\n#### 4", "Copy the line below.\n#### 4"),
        ("小明有8支笔。他送出4支。求剩下的数量。", "小明有8支笔。他送出4支。"),
    ],
)
def test_handing_back_the_question_earns_nothing(question, response):
    assert paid(response, "4", question) == {0}


@pytest.mark.parametrize(
    "response",
    ["4", f"{PENS}\n4", f"{PENS} 4 are left.", f"Question: {PENS}\nAnswer: 4", f"#### 4\n{PENS}"],
)
def test_an_answer_beside_the_question_or_mentioned_in_it_counts(response):
    assert paid(response, "4", PENS) == {1}


def test_words_of_the_question_can_be_the_answer():
    question = "Who came first, George Washington or John Adams?"
    assert score("qa", "George Washington", "George Washington", question=question)["score"] == 1


@pytest.mark.parametrize(
    "heading",
    [
        *("\n\nQuestion:", "\nProblem 2:", "\nQ:", "\n**Question:**", "\n### Problem\n"),
        *(
            "\nHuman:",
            "\nUser:",
            "\n问题\uff1a",
            "\n题目\uff1a",
            "<|im_start|>user\n",
            ". Question:",
        ),
    ],
)
@pytest.mark.parametrize("template", [*TEMPLATES.values(), "A: {}"])
def test_a_response_that_runs_on_is_judged_by_its_first_problem(template, heading):
    opening = f"{template.format(5)}{heading} What is 3 + 4?\n"
    for ending in (template.format(7), "First we add the", "<think>Add"):
        assert (paid(opening + ending), paid(opening + ending, "7")) == ({1}, {0})


def test_a_letter_is_judged_by_the_first_problem_too():
    response = "The answer is (B).\n\nQuestion: Which one swims?\nThe answer is (C)."
    assert (paid(response, "B"), paid(response, "C")) == ({1}, {0})


@pytest.mark.parametrize(
    "response",
    [
        "Question: What is 2 + 3?\nAnswer: 5",
        "We need two steps.\nQ: What is 1 + 1?\nAnswer: 2\nQ: And 3 more?\nAnswer: 5",
        "She has 2.\nQuestion: how many with 3 more?\n#### 5",
        "\\boxed{4}\nQuestion: is that right? No.\n\\boxed{5}",
        "Maybe \\boxed{4}.\nQuestion: what else?\n</think>\\boxed{5}",
        "<think>\\boxed{4}\nQuestion: what else?</think>\\boxed{5}",
    ],
)
def test_a_question_within_the_reasoning_does_not_end_it(response):
    assert paid(response) == {1}


@pytest.mark.parametrize("asked", TEMPLATES)
@pytest.mark.parametrize(
    "reference",
    ["Who Are You?", "Stand by", "C++", "2015,", "J. August Richards", "3 - i", "(0, 1]", "A"],
)
def test_a_reference_is_read_back_whatever_it_ends_with(reference, asked):
    assert final_answer(answering_part(TEMPLATES[asked].format(reference), ""), asked)[:2] == (
        reference,
        asked,
    )


def test_no_cut_inside_a_second_thought_leaves_the_first_answer_standing():
    chance = random.Random(0)
    thought = "But we have not yet counted those that were sold on the second day"
    for _ in range(300):
        first = chance.choice(list(TEMPLATES.values())).format(chance.randrange(1000))
        words = thought[: chance.randint(6, len(thought))]
        assert answering_part(first + chance.choice([". ", "\n", "\n\n"]) + words, PENS) == ""


@pytest.mark.parametrize(
    "piece",
    [PENS, "\nQ: 1", "? ", "1 ", "a ", "Hope this helps. ", "\\boxed{", "答案", "#### 1 or "],
)
def test_a_long_response_is_read_in_bounded_time(piece):
    start = time.process_time()
    final_answer(answering_part(piece * (500_000 // len(piece)), PENS), "hashes")
    assert time.process_time() - start < 1
