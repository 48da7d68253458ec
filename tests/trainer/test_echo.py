"""A formula of the question is no answer to it, but a value that it mentions can be."""

import pytest

from tests.trainer.scoring import boxed, score

POWER = "Compute $2^{10}+3$."
CASES = [
    (
        POWER,
        "1027",
        ["1027", "1,027", "x=1027", "2^{10}+3=1027"],
        ["3+2^{10}", "2^{10}+3+0", "1024+3"],
    ),
    ("What is 2^10 + 3?", "1027", ["1027"], ["2^{10}+3", r"1\cdot(3+2^{10})"]),
    (r"Find $x$ if \[x = \binom{8}{2}.\]", "28", ["28"], [r"\binom82", r"\frac{8!}{2!6!}"]),
    ("Factor $x^2-1$.", "(x-1)(x+1)", ["(1+x)(x-1)"], ["-1+x^2", "x^2-1+0", "1(x^2-1)"]),
    ("Expand $3(x+1)$.", "3x+3", ["3+3x"], ["3(x+1)", "(1+x)3"]),
    ("Simplify $-(3-x)$.", "x-3", ["-3+x"], ["-(3-x)"]),
    (
        r"Rationalize $\frac{1}{\sqrt2}$.",
        r"\frac{\sqrt2}{2}",
        [r"\frac12\sqrt{2}"],
        [r"\frac{1}{\sqrt{2}}", r"1/\sqrt2", "2^{-1/2}"],
    ),
    (
        r"Simplify $\frac{2}{1+7i}$.",
        r"\frac{1-7i}{25}",
        [r"\frac{1}{25}-\frac{7}{25}i"],
        [r"\frac{2}{7i+1}"],
    ),
    (r"Simplify $\frac{6}{8}$.", r"\frac34", ["3/4", "0.75"], ["6/8", r"\frac{12}{16}"]),
    ("Express 0.75 as a common fraction.", r"\frac34", ["3/4"], ["0.75"]),
    (r"Convert $30^\circ$ to radians.", r"\frac{\pi}{6}", [r"\pi/6"], [r"30^\circ"]),
    ("Write 0.00032 in scientific notation.", r"3.2\times10^{-4}", ["3.2e-4"], ["0.00032"]),
    ("Solve $2y=4x+2$ for $y$.", "y=2x+1", ["y=1+2x", "2x+1"], ["2y=4x+2", "4x+2=2y"]),
    ("If $x+y=7$ and $x=0$, find $y$.", "7", ["7", "y=7"], ["x+y=7"]),
    ("Put $3, 1, 2$ in increasing order.", "1,2,3", ["1, 2, 3"], ["3,1,2", "2,1,3"]),
    ("A coin shows heads with chance 0.5. And tails?", r"\frac12", ["0.5", "1/2"], ["0.6"]),
    (r"Which is larger, $\sqrt8$ or $2.5$?", r"\sqrt8", [r"\sqrt{8}", r"2\sqrt2"], ["2.5"]),
    (r"Two angles are $60^\circ$. Find the third.", "60", ["60", r"60^\circ"], ["120"]),
    ("What is the sum of 25 and 17?", "42", ["42", "25+17=42"], ["25+17", "(17)+25"]),
    ("If $x=3$, what is $x^2+1$?", "10", ["10"], ["3^2+1"]),
    ("Find $a+b$.", "a+b=5", ["5"], ["a+b"]),
    ("Find the line through 0 that is parallel to $x+y=3$.", "x+y=0", ["y=-x"], ["0"]),
    ("In how many ways can 5 people queue?", "120", ["5!"], ["5"]),
]


@pytest.mark.parametrize(("question", "reference", "right", "handed_back"), CASES)
def test_the_question_handed_back_earns_nothing(question, reference, right, handed_back):
    scores = {
        answer: score("math", reference, boxed(answer), question=question)["score"]
        for answer in (*right, *handed_back)
    }
    assert scores == dict.fromkeys(right, 1) | dict.fromkeys(handed_back, 0)


@pytest.mark.parametrize(("answer", "expected"), [("36/2", 0), ("72/4", 0), ("36/2 = 18", 1)])
def test_a_division_of_the_question_is_no_number(answer, expected):
    assert score("number", "18", f"#### {answer}", question="What is 36/2?")["score"] == expected
