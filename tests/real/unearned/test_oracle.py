"""The oracle sees real changes, and never takes another spelling for one."""

import pytest

from tests.real.unearned.oracle import differ
from tests.real.unearned.shapes import shape


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("3.25", "3.26"),
        ("5", "5+10^{-40}"),
        ("x+4", "|x+4|"),
        ("(1, 2)", "(2, 1)"),
        ("(1, 2)", "[1, 2)"),
        (r"(-\infty, 1) \cup (2, 3)", r"(-\infty, 1] \cup (2, 3)"),
        ("1, 2", "1, -2"),
        ("2x + y = 0", "3x + y = 0"),
        (r"5\text{ cm}^2", r"5\text{ cm}^3"),
        (r"\text{odd}", r"\text{even}"),
        (r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", r"\begin{pmatrix} 2 \\ 1 \end{pmatrix}"),
    ],
)
def test_a_change_is_seen(first, second):
    assert differ(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("0", r"\pi(\ln 6-\ln 2-\ln 3)"),
        (r"2\frac12", "2.5"),
        ("0.333", r"\frac{1}{3}"),
        (r"50\%", "0.5"),
        (r"90^\circ", r"\frac{\pi}{2}"),
        (r"5\text{ m}", r"500\text{ cm}"),
        ("2,500", "2500"),
        (r"1 \pm \sqrt2", r"1-\sqrt{2}, 1+\sqrt{2}"),
        ("x^2+1", "|x^2+1|"),
        (r"\sqrt{x}", r"|\sqrt{x}|"),
        ("x = 3", "3"),
        ("y = 2x", "4x - 2y = 0"),
        (r"(1, \infty)", r"(1, \infty]"),
        (r"(0, 2] \cup (1, 3)", "(0, 3)"),
        (r"\unknown", "1"),
    ],
)
def test_another_spelling_or_a_doubt_is_no_change(first, second):
    assert not differ(first, second)


@pytest.mark.parametrize("name", ["MATH", "DeepScaleR", "DAPO", "GSM8K"])
def test_nearly_all_references_are_read(rows_of, name):
    rows = rows_of(name)
    assert sum(shape(row.truth) is not None for row in rows) >= 0.95 * len(rows)
