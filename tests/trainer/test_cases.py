"""Responses that once got the wrong score. They were written for rlprep, and are model-labelled."""

import json
from pathlib import Path

import pytest

from rlprep_verl import compute_score

FILE = Path(__file__).parents[1] / "fixtures" / "rewards.jsonl"
CASES = [json.loads(line) for line in FILE.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_a_response_gets_its_labelled_score(case):
    meta = {"options": case["options"]} if "options" in case else {}
    info = {
        "scorer": case["scorer"],
        "question": case.get("question", ""),
        "meta": json.dumps(meta),
    }
    result = compute_score("any", case["response"], case["ground_truth"], info)
    assert (result["score"], result["timed_out"]) == (case["score"], 0), case
