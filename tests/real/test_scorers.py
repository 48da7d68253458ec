"""The scorers against published labels of real responses."""

import pytest

from benchmarks.scorers import corrected, mistakes, read_responses
from rlprep_verl import compute_score

ARGUMENTS = ("data_source", "response", "ground_truth", "extra_info")


@pytest.mark.parametrize(
    ("name", "least_agreement", "most_false_positives"),
    [
        ("math_hardverify", 0.85, 3),
        ("math_qwen", 0.99, 0),
        ("mmlu_pro", 0.99, 1),
        ("gsm8k_gpt3", 0.995, 0),
    ],
)
def test_verdicts_agree_with_the_labels(shared_data, name, least_agreement, most_false_positives):
    rows = read_responses(shared_data / "responses" / f"{name}.jsonl")
    rows = corrected(rows) if name == "math_qwen" else rows
    verdicts = [compute_score(*map(row.get, ARGUMENTS))["score"] == 1 for row in rows]
    positives, negatives = mistakes(rows, verdicts)
    assert 1 - (positives + negatives) / len(rows) >= least_agreement
    assert positives <= most_false_positives
