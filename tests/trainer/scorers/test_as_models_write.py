"""Right answers as chat models typeset them, each beside wrong ones that look alike."""

import pytest

from tests.trainer.scoring import boxed, score

# A reference, the contents of boxes that are right, and of boxes that are wrong.
BOXES = [
    ("12", [r"\textbf{(B)}\ 12", r"\text{(B) } 12"], [r"\text{(B) } 13", "(A) 11 (B) 12"]),
    ("12", [r"\color{red}{12}", r"\bf 12", r"\text{12 hours}"], [r"\text{12 million}"]),
    ("12", [r"12 \text{ apples}"], [r"12 \text{ or eleven apples}"]),
    ("(B) 12", [r"\textbf{(B)}\ 12"], ["(C) 12"]),
    (r"\frac34", [r"{3 \over 4}", r"\frac34 \text{ or } 0.75"], [r"\frac34 \text{ or } 0.7"]),
    (r"\frac{\sqrt3}{2}", [r"\frac{\sqrt{3}}2"], [r"\frac{\sqrt{3}}3"]),
    (r"\$36", [r"x = \$36"], [r"x = \$37"]),
    (r"5\text{ m}", [r"5\text{ m in length}"], [r"5\text{ m or km}", "5公里"]),
    (r"5\text{ cm}^2", ["5平方厘米"], ["5立方厘米"]),
    ("1,2", ["2或1", r"\lbrace 1,2\rbrace"], ["1或3"]),
    (r"(-\infty,2]\cup(3,\infty)", [r"x\le2 \text{或} x>3"], [r"x\le2 \text{且} x>3"]),
    (r"1\pm\sqrt2", [r"1\mp\sqrt2"], [r"-1\mp\sqrt2"]),
    (
        "(1,2)",
        [r"x=1 \text{ and } y=2", r"\begin{cases}x=1\\y=2\end{cases}"],
        [r"(1 \text{ or } 2)", r"\begin{cases}x=2\\y=1\end{cases}"],
    ),
    (
        r"\begin{pmatrix}1&2\\3&4\end{pmatrix}",
        [r"\left(\begin{array}{cc}1&2\\[2pt]3&4\end{array}\right)"],
        [r"\left|\begin{array}{cc}1&2\\3&4\end{array}\right|"],
    ),
    ("2", [], [r"2^{100} \bmod 7", r"\gcd(6, 8)", r"\max(1, 2)", r"\lfloor 2.7 \rfloor"]),
]
RESPONSES = [
    ("math", r"5\text{ m}", r"$\boxed{500}$ cm", 1),
    ("math", r"5\text{ m}", r"$\boxed{5}$ meters when it lands.", 1),
    ("math", r"5\text{ m}", r"$\boxed{5}$ km", 0),
    ("math", r"5\text{ m}", r"\boxed{5}\,\mathrm{km}", 0),
    ("math", r"\frac34", r"\boxed{\frac34} or 75%.", 1),
    ("math", r"\frac34", r"\boxed{\frac34} or 70%.", 0),
    ("math", "12", r"They add up to \boxed{12}.", 1),
    ("math", "12", r"It is half of \boxed{12}.", 0),
    ("math", "12", r"\boxed{12} and a half", 0),
    ("math", "12", r"\boxed{12} lakh", 0),
    ("math", "12", r"\boxed{12} or thirteen", 0),
    ("math", "12", r"\boxed{12}; 13; 14", 0),
    ("math", "12", r"\boxed{12}. Actually it is 13.", 0),
    ("math", "12", r"\boxed{12}. Wait, 13 - 1 = 12.", 1),
    ("number", "18", "#### 18\nNo, 19.", 0),
    ("number", "18", "#### 18 or nineteen", 0),
    ("number", "18", "#### nineteen or 18", 0),
    ("number", "18", "#### 18 less than 40", 0),
    ("number", "18", "She runs 18 times a week.", 1),
]


@pytest.mark.parametrize(("reference", "right", "wrong"), BOXES)
def test_only_the_right_boxes_are_paid(reference, right, wrong):
    paid = [answer for answer in right + wrong if score("math", reference, boxed(answer))["score"]]
    assert paid == right


@pytest.mark.parametrize(("scorer", "reference", "response", "expected"), RESPONSES)
def test_the_words_beside_an_answer_count(scorer, reference, response, expected):
    assert score(scorer, reference, response)["score"] == expected


@pytest.mark.parametrize(("answer", "expected"), [("(B) 12", 1), ("(B) 1", 0), ("(A) 5", 0)])
def test_a_letter_with_a_value_must_be_an_option_of_the_question(answer, expected):
    question = r"Pick. $\textbf{(A)}\ 5\qquad\textbf{(B)}\ 12\qquad\textbf{(C)}\ 1$"
    assert score("math", "B", boxed(answer), question=question)["score"] == expected


@pytest.mark.parametrize(("question", "expected"), [("Write 5 in base 3.", 1), ("Add 5 to 7.", 0)])
def test_a_base_may_be_added_only_if_the_question_speaks_of_one(question, expected):
    assert score("math", "12", boxed("12_3"), question=question)["score"] == expected
