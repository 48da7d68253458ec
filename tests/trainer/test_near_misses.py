"""Answers that differ from the reference by one sign or word."""

import pytest

from rlprep_verl import compute_score


@pytest.mark.parametrize(
    ("scorer", "reference", "response", "score"),
    [
        ("qa", "1/2", "<answer>12</answer>", 0),
        ("qa", "3:30", "<answer>330</answer>", 0),
        ("qa", ".5", "<answer>5</answer>", 0),
        ("qa", "x>3", "<answer>x<3</answer>", 0),
        ("qa", "Vitamin A", "<answer>Vitamin</answer>", 0),
        ("qa", "New York", "<answer>New-York</answer>", 1),
        ("qa", "1914\N{EN DASH}1918", "<answer>1914-1918</answer>", 1),
        ("number", "5", "#### 5 Million", 0),
        ("number", "5", "#### 5k", 0),
        ("number", "500", "#### 5 hundred", 1),
        ("number", "5", "#### 5 kg", 1),
        ("number", "5", "#### 5 K", 1),
        ("math", "5", r"\boxed{5\text{ or more}}", 0),
    ],
)
def test_a_sign_or_word_that_changes_the_meaning_counts(scorer, reference, response, score):
    assert compute_score("own", response, reference, {"scorer": scorer})["score"] == score
