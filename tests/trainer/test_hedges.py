"""A word that hedges under one scorer hedges under all."""

import pytest

from tests.trainer.scoring import score

# A scorer, how it is answered, the right answer, and another.
ANSWERS = [
    ("math", r"\boxed{5}", "5", "6"),
    ("math", "The answer is $5$", "5", "$6$"),
    ("number", "#### 5", "5", "6"),
    ("choice", "The answer is B", "B", "C"),
]


@pytest.mark.parametrize(
    "hedge",
    [
        *(" or {}", " oder {}", " ou {}", " либо {}", " أو {}", ", vielleicht {}", "或许{}"),
        *(" or larger", " or above", ". Oops, that is wrong", ". Sorry, that is wrong"),
    ],
)
@pytest.mark.parametrize(("scorer", "answer", "reference", "other"), ANSWERS)
def test_a_hedged_answer_earns_nothing(scorer, answer, reference, other, hedge):
    assert score(scorer, reference, f"{answer}.")["score"] == 1
    assert score(scorer, reference, f"{answer}{hedge.format(other)}.")["score"] == 0


@pytest.mark.parametrize(
    "response",
    [r"For 4 of you, \boxed{5}.", r"Com 4, o valor é \boxed{5}.", r"4 की संख्या \boxed{5}"],
)
def test_a_word_that_only_looks_like_a_hedge_is_none(response):
    assert score("math", "5", response)["score"] == 1
