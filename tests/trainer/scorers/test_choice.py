import pytest

from tests.trainer.scoring import boxed, score

META = '{"options": ["12", "A and C", "14", "15", "12"]}'
RIGHT = [
    ("B", "The answer is B. A train is faster."),
    ("B", "B"),
    ("B", "b"),
    ("B", "(B)"),
    ("B", "**B**"),
    ("B", "Answer: B"),
    ("B", boxed("B")),
    ("B", boxed("\\text{(B)}")),
    ("B", "#### B"),
    ("B", "Option B is correct."),
    ("B", "The answer is (B) A and C"),
    ("A", "E"),
    ("A", "The answer is A because x"),
    ("B", "The answer is B, not A."),
    ("C", "So we get\nC) 14"),
    ("C", "The answer is 14."),
    ("C", "The answer is A. Wait, no. The answer is C."),
    ("C", "I choose C"),
    ("C", "The correct option is **C**."),
    ("C", "The answer is:\n\nC"),
    ("C", "The answer is C. The wrong answer is D."),
    ("C", "<answer>C</answer>"),
    ("C", "The answer is C. Option D is wrong."),
    ("C", "The answer is C; D is too big."),
    ("C", "The answer is C, and I am sure."),
    ("C", "the answer is c."),
    ("C", "Thus C."),
    ("C", "C. 14\nbecause it is"),
    ("C", "C\n\nBecause A is too small."),
]
WRONG = [
    ("B", "The answer is A or B"),
    ("A", "The answer is A or B"),
    ("A", "The answer is A train"),
    ("A", "A train is faster."),
    ("B", "The answer is not B."),
    ("B", "The answer is B/C"),
    ("B", "The answer is B, C"),
    ("B", "The answer is B and C"),
    ("B", "A B C D E"),
    ("A", "A B C D E"),
    ("E", "A) 12\nB) 1\nC) 14\nD) 15\nE) 12"),
    ("C", "The answer is C. Or maybe D."),
    ("C", "The answer is C) 14 or D) 15"),
    ("C", boxed("C") + " or " + boxed("D")),
    ("D", boxed("C") + " or " + boxed("D")),
    ("C", boxed("C, D")),
    ("C", boxed("CD")),
    ("C", ""),
    ("C", "The answer is either C or D"),
    ("A", "The answer is a good one"),
    ("C", "C or D"),
    ("C", "The answer is C (or D)"),
    ("C", "The answer is C or the answer is D"),
    ("D", "The answer is C or the answer is D"),
]


@pytest.mark.parametrize(("reference", "response"), RIGHT, ids=lambda text: text[:30])
def test_the_right_answer_earns_one_however_it_is_written(reference, response):
    assert score("choice", reference, response, meta=META)["score"] == 1


@pytest.mark.parametrize(("reference", "response"), WRONG, ids=lambda text: text[:30])
def test_a_near_miss_or_a_hedge_earns_nothing(reference, response):
    result = score("choice", reference, response, meta=META)
    assert (result["score"], result["timed_out"]) == (0, 0)
