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
    ("-8", "#### negative 8"),
    ("-8", "#### -$8"),
    ("-8", "#### $-8"),
    ("-8", "So the change is - 8."),
    ("24", "#### 2 dozen"),
    ("500", "#### 5 hundred"),
    ("5", "#### 5 kg"),
    ("5", "#### 5 K"),
    ("50000", "#### 5万"),
    ("2/3", "#### 0.6666666667"),
    ("5 m", "#### 500 cm"),
    ("5 m", "The rope is 5 meters long."),
    ("5 m", "#### 5 in total"),
    ("$5", "#### 5 dollars"),
    ("5", "#### 5 times"),
    ("5", "#### 5 more apples"),
    ("18", "#### 18 dollars, since 9 eggs cost 2 each"),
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
    ("8", "#### minus 8"),
    ("8", "#### \N{MINUS SIGN} 8"),
    ("8", "#### -$8"),
    ("8", "#### $-8"),
    ("8", "#### --8"),
    ("8", "#### ±8"),
    ("8", "#### 8 below zero"),
    ("8", "#### 8 squared"),
    ("8", "#### 8 thirds"),
    ("8", "#### 8 and a half"),
    ("8", "#### 8 or more"),
    ("8", "#### 8+"),
    ("8", "#### 8?"),
    ("8", "#### 8M"),
    ("8", "#### 8k"),
    ("8", "#### 8 Million"),
    ("8", "#### (8)(1+10^{-7})"),
    ("8", "#### \\sqrt[8]{x}"),
    ("8", "#### 8 (9)"),
    ("8", "#### 8, possibly 9"),
    ("8", "#### 8 hours 30 minutes"),
    ("8", "#### half of 8"),
    ("8", "#### more than 8"),
    ("8", "#### sqrt(8)"),
    ("8", "#### x != 8"),
    ("8", "#### 8 is wrong"),
    ("8", "#### 8万"),
    ("8", "#### 负8"),
    ("8", boxed("8 \\text{ flipped}")),
    ("125", "#### 0,125"),
    ("5 m", "#### 5 km"),
    ("5 m", "The rope is 5 feet long."),
    ("$5", "#### £5"),
    ("0.67", "#### 2/3"),
    ("0.6666666667", "#### 0.6666666668"),
    ("3.5", "#### 2 3/2"),
]


@pytest.mark.parametrize(("reference", "response"), RIGHT, ids=lambda text: text[:30])
def test_the_right_answer_earns_one_however_it_is_written(reference, response):
    assert score("number", reference, response)["score"] == 1


@pytest.mark.parametrize(("reference", "response"), WRONG, ids=lambda text: text[:30])
def test_a_near_miss_or_a_hedge_earns_nothing(reference, response):
    result = score("number", reference, response)
    assert (result["score"], result["timed_out"]) == (0, 0)


@pytest.mark.parametrize(
    ("question", "response"),
    [("How many quarters has she?", "#### 5 quarters"), ("Answer in millions.", "#### 5 million")],
)
def test_a_number_word_is_a_unit_where_the_question_asks_for_it(question, response):
    assert score("number", "5", response, question=question)["score"] == 1
    assert score("number", "5", response, question="How much?")["score"] == 0
