"""The scorers against published labels of real responses."""

import pytest

from benchmarks.scorers import corrected, read_responses
from rlprep_verl import compute_score

ARGUMENTS = ("data_source", "response", "ground_truth", "extra_info")
# For each file, the lines that the last release paid against their label, counted from 0, and the
# number of right answers that it missed.
RELEASED = {
    "aqua_gpt35": (set(), 0),
    "gsm8k_gpt3": (set(), 0),
    "math_gpt35": (set(), 7),
    "math_hardverify": ({53}, 24),
    "math_qwen": (set(), 0),
    "mmlu_pro": ({821}, 7),
    "nq_human": (
        {235, 284, 384, 385, 387, 626, 683, 685, 693, 694, 894, 925, 931}
        | {1039, 1040, 1057, 1244, 1285, 1307, 1310, 1359},
        484,
    ),
}
MOST_AGREEMENT_LOST = 0.005


@pytest.fixture(scope="module", params=RELEASED)
def judged(request, shared_data):
    """A file's name, its rows, and the lines on which the verdict is not the label."""
    name = request.param
    rows = read_responses(shared_data / "responses" / f"{name}.jsonl")
    rows = corrected(rows) if name == "math_qwen" else rows
    verdicts = [compute_score(*map(row.get, ARGUMENTS))["score"] == 1 for row in rows]
    return name, rows, [n for n, row in enumerate(rows) if verdicts[n] != row["correct"]]


def listed(rows, lines):
    return "\n".join(
        f"{n}: {rows[n]['ground_truth']} | {rows[n]['response'][-160:]!r}" for n in lines
    )


def test_no_further_wrong_answer_is_paid(judged):
    name, rows, disputed = judged
    new = [n for n in disputed if not rows[n]["correct"] and n not in RELEASED[name][0]]
    assert not new, listed(rows, new)


def test_agreement_is_within_half_a_point_of_the_last_release(judged):
    name, rows, disputed = judged
    paid, missed = RELEASED[name]
    allowed = len(paid) + missed + MOST_AGREEMENT_LOST * len(rows)
    assert len(disputed) <= allowed, listed(rows, disputed)
