import pytest

from tests.trainer.scoring import boxed, score

RIGHT = [
    ("18", "#### 17\nNo.\n#### Final Answer\n18"),
    ("9", "#### 9 " + "blah 3 blah " * 50),
    ("9", "#### 9. Then we are done with 4."),
    ("9", "#### 9\n" + "So the answer is clear. " * 30),
    ("18", boxed(18)),
    ("18", "#### 1. Compute\nfoo\n#### 2. More\nThe answer is 18."),
    ("18", "#### $18.00"),
    ("18", "#### 9+9=18"),
    ("18", "#### **18** dollars"),
    ("1000", "#### 1,000"),
    ("25", "#### 025"),
    ("9" * 5000, "#### " + "9" * 5000),
    ("18", "She makes $18 a day."),
    ("18", boxed("x=18")),
    ("18", boxed("18 \\text{ eggs}")),
    ("336^\\circ", boxed("336")),
    ("336", boxed("336^\\circ")),
    ("0.5", "#### 1/2"),
    ("18", "####18"),
    ("18", "#### 18%"),
    ("18", "#### 17\nwait\n#### 18"),
    ("18", "#### 18<|im_end|>"),
    ("5", "#### 5!"),
    ("18", "#### Answer: 18"),
    ("18", "#### Final Answer\n18"),
    ("3", "#### 3 - the count"),
    ("18", "Answer: **18**"),
    ("18", "#### \\boxed{18}"),
    ("1000", "#### 1 000"),
    ("9", "#### 9\n\n#### Check\nAdding 4 gives 13."),
]
WRONG = [
    ("18", "#### 18 or 19"),
    ("19", "#### 18 or 19"),
    ("19", "It is 18 or 19"),
    ("18", "#### 18.5"),
    ("18", "#### -18"),
    ("18", "#### 18/2"),
    ("1", "#### 1,000"),
    ("1", "#### 1, 2"),
    ("9" * 30, "#### " + "9" * 29 + "8"),
    ("18", "18 eggs, so she makes 20."),
    ("18", ""),
    ("18", boxed("18x")),
    ("18", boxed("18\\pi")),
    ("2", boxed("\\sqrt{2}")),
    ("2", boxed("2^{10}")),
    ("10", "it is 2^10"),
    ("18", "<think>#### 18</think> no idea"),
    ("18", boxed(17) + " or " + boxed(18)),
    ("18", "The answer is not 18"),
    ("0", "#### 0/0"),
]


@pytest.mark.parametrize(("reference", "response"), RIGHT, ids=lambda text: text[:30])
def test_the_right_answer_earns_one_however_it_is_written(reference, response):
    assert score("number", reference, response)["score"] == 1


@pytest.mark.parametrize(("reference", "response"), WRONG, ids=lambda text: text[:30])
def test_a_near_miss_or_a_hedge_earns_nothing(reference, response):
    result = score("number", reference, response)
    assert (result["score"], result["timed_out"]) == (0, 0)
