# ruff: noqa: RUF001

import polars as pl
import pytest

from rlprep.pipelines.unfit.detect import unfit_kinds

FIGURE = "What is the area of the shaded region in the figure?"
UNFIT = [
    ("yes_no", "Is 91 prime?", r"\text{No}"),
    ("yes_no", "Every square is a rhombus.", "True"),
    ("yes_no", "是否存在这样的整数？", "不存在"),
    ("yes_no", "Is 91 prime? Answer 1 for yes and 0 for no.", "0"),
    ("embedded_choice", r"Find $x$. $\textbf{(A)}\ 1 \textbf{(B)}\ 2 \textbf{(C)}\ 3$", "2"),
    ("embedded_choice", "Pick the prime.\nA. 4\nB. 5\nC. 6", "B"),
    ("embedded_choice", "Pick the prime. (a) 4 (b) 5 (c) 6 (d) 8", "5"),
    ("embedded_choice", "下列各数中是质数的是（ ）A．4 B．5 C．6 D．8", "B"),
    ("proof", "Prove that 7 is prime.", None),
    ("proof", "Let n be odd. Show that n + 1 is even.", "2k"),
    ("proof", "The sum of two odd numbers is even.", "proof"),
    ("proof", "设 n 为奇数，求证：n + 1 是偶数。", ""),
    ("multi_part", "Let f(x) = 2x. (1) Find f(1). (2) Find f(2).", "4"),
    ("multi_part", "A die is cast.\na) How many faces has it?\nb) What is their sum?", "21"),
    ("multi_part", "Calculate: (1) 2 + 2; (2) 3 + 3.", "6"),
    ("multi_part", "已知 f(x)=2x。（1）求 f(1)；（2）求 f(2)。", "4"),
    ("missing_figure", FIGURE, "3"),
    ("missing_figure", "如图，求阴影部分的面积。", "3"),
    ("missing_figure", "In the figure, ABC has a right angle at C, AC = 3, BC = 4. Find AB.", "5"),
    ("missing_figure", r"A square is cut as in the diagram below. Find \[AB + CD.\]", "5"),
    ("missing_figure", "Three unit circles touch, as shown. How far apart are the centres?", "2"),
    ("missing_figure", "<image>Find x.", "3"),
    ("answer_given", "What is 6 times 7? The answer is 42.", "42"),
    ("answer_given", r"Half of one is $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
    ("answer_given", "六乘七是多少？答案：42", "42"),
    ("broken_text", "What is $\frac{4}{2}$?", "2"),
    ("broken_text", "What is 6 \ufffd 7?", "42"),
    ("broken_text", "Let x + 1 = 3. Find the value of", "2"),
]
FIT = [
    ("求该数列的极限。", "不存在"),
    ("If P(A) = 0.1, P(B) = 0.2 and P(C) = 0.3, what is their sum?", "0.6"),
    ("Ann walks from A to B. Bo walks from B to C. How many walk?", "2"),
    ("One can show that x is whole. Find x if 2x = 4.", "2"),
    ("Find the least prime, and prove that it is the least.", "2"),
    ("Find f(3), given that: (1) f is linear; (2) f(1) = 1 and f(2) = 2.", "3"),
    ("A set has two properties:\n(a) it is finite;\n(b) its sum is 0.\nFind its mean.", "0"),
    (f"{FIGURE} [asy]draw(unitcircle);[/asy]", "3"),
    (FIGURE + r" \begin{tikzpicture}\draw (0,0) circle (1);\end{tikzpicture}", "3"),
    (r"A grid is shown below. \[1, 2, 3\] What is its sum?", "6"),
    ("What is 6 times 7? For example, if the answer is 42, write 42.", "42"),
    (r"What is 6 times 7? Put the answer in \boxed{}.", "42"),
    ("What is 6 times 7? The answer is an integer.", "42"),
    ("The sum of 2 and 3 is", "5"),
    ("Solve the system: (1) x + y = 2; (2) x - y = 0.", "(1,1)"),
    (None, None),
]


def kinds_of(cases, scorer="math", **columns):
    schema = {"question": pl.String, "ground_truth": pl.String}
    rows = pl.DataFrame([case[-2:] for case in cases], schema, orient="row")
    columns = {"scorer": scorer, "has_images": False} | columns
    found = unfit_kinds(rows.with_columns(**{k: pl.lit(v) for k, v in columns.items()}))
    return [[kind for kind, quote in row.items() if quote] for row in found.to_dicts()]


def test_each_unfit_problem_has_its_kind_and_no_other():
    assert kinds_of(UNFIT) == [[kind] for kind, _, _ in UNFIT]


def test_problems_that_only_look_unfit_have_no_kind():
    assert kinds_of(FIT) == [[]] * len(FIT)
    assert kinds_of([]) == []


def test_a_row_with_images_lacks_no_figure():
    assert kinds_of([(FIGURE, "3"), ("<image>Find x.", "3")], has_images=True) == [[], []]


def test_a_choice_is_judged_only_by_its_text():
    found = {kind for kinds in kinds_of(UNFIT, "choice") for kind in kinds}
    assert found == {"missing_figure", "broken_text"}
    assert kinds_of([("Hunger is regulated by the", "A")], "choice") == [[]]


@pytest.mark.parametrize("scorer", ["model", "stock", "my_scorer", None])
def test_other_tasks_are_left_alone(scorer):
    assert not any(kinds_of(UNFIT, scorer, ability="code"))


def test_maths_is_judged_under_a_users_scorer_but_not_under_a_reward_model():
    assert all(kinds_of(UNFIT, "my_scorer", ability="MATH"))
    assert not any(kinds_of(UNFIT, "model", ability="math"))
