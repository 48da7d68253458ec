from itertools import combinations

import pytest

from rlprep_verl import ScorerError, compute_score

OPTIONS = ["cat", "oak", "dog", "elm"]
SETS = ["".join(each) for size in range(1, 5) for each in combinations("ABCD", size)]


def score(response, reference, options=OPTIONS):
    info = {"scorer": "choice", "meta": {"options": options}}
    return compute_score("quiz", response, reference, info)["score"]


@pytest.mark.parametrize(
    "response",
    [
        *("AC", "A, C", "The answer is A, C.", "Answer: C and A", "Answer: A C", "答案:A、C"),
        *(r"\boxed{A, C}", r"\boxed{A \text{ and } C}", "<answer>CA</answer>", "Answer: **A, C**"),
        *("The answer is (A) and (C).", "The answer is A) cat, C) dog", "A and C are correct."),
        *("The correct answers are A and C.", "Answers: A, C", "The correct options are A and C."),
        *("The answer is A as well as C.", "Answer: A (cat) and C (dog)"),
        "The answer is A, C. A is correct, since it is an animal. B is wrong.",
    ],
)
def test_a_list_earns_for_its_own_set_and_no_other(response):
    assert [reference for reference in SETS if score(response, reference)] == ["AC"]


@pytest.mark.parametrize(
    "response",
    [
        *("", "A or C", "The answer is A or C.", "The answer is A and/or C.", "Answer: A/C"),
        *("Answer: A, C or D", "Answer: A, C, and maybe D", "Answer: AC or AD", "Answer: A-C"),
        *("The answer is A, C. C is wrong.", "The answer is not A, C.", "Is the answer A, C?"),
        *(r"\boxed{A, C", r"\boxed{A, B} \boxed{A, C}", "Answer: A, C. D is also correct."),
        *("The answer is A, and C is a trap.", "The answer is A, C and", "The answer is A, C,"),
        *("A) cat\nB) oak\nC) dog\nD) elm", "A) cat B) oak C) dog D) elm", "Answer: A, C, E"),
        *("The answers are A and C or B and D.", "The wrong answers are A and C."),
    ],
)
def test_a_hedge_or_an_echo_earns_for_no_set(response):
    assert not any(score(response, reference) for reference in SETS[4:])


def test_a_hedge_at_the_end_of_an_endless_list_is_no_choice():
    info = {"scorer": "choice", "meta": {"options": OPTIONS}}
    result = compute_score("quiz", "Answer: " + "A, C, " * 3000 + "B or D", "AC", info)
    assert (result["score"], result["pred"]) == (0, "")


def test_a_set_needs_no_options_at_hand():
    assert score("The answer is A, C", "AC", []) == 1


@pytest.mark.parametrize("reference", ["AE", "CA", "AA"])
def test_a_reference_that_is_no_set_of_options_is_refused(reference):
    with pytest.raises(ScorerError, match="not the letter"):
        score("A", reference)
