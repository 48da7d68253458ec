"""Sources that make their rows. Generated puzzles take longer, and are in tests/real."""

import json

import pytest

from rlprep.pipelines.errors import UsageError
from tests.pipelines.building import built, published, refusal, rejected
from tests.support.upstream import write_jsonl

BFCL = "gorilla-llm/Berkeley-Function-Calling-Leaderboard"
TYPES = {"type": {"type": "float"}, "at": {"type": "tuple", "items": {"type": "any"}}}
TOOL = {"name": "f", "description": "Does.", "parameters": {"type": "dict", "properties": TYPES}}


def asked(name):
    return {"id": name, "question": [[{"role": "user", "content": name}]], "function": [TOOL]}


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "bfcl"
    write_jsonl(folder / "BFCL_v3_simple.json", [asked("one"), asked("two"), asked("lost")])
    write_jsonl(folder / "BFCL_v3_irrelevance.json", [asked("none")])
    answers = [
        {"id": "two", "ground_truth": [{"f": {"at": [[{"x": [1, 2]}]]}}]},
        {"id": "one", "ground_truth": [{"f": {"type": [1.5, ""]}}]},
    ]
    write_jsonl(folder / "possible_answer/BFCL_v3_simple.json", answers)
    return folder


def test_bfcl_joins_questions_and_calls_by_id(copy):
    release = built(copy, BFCL, config="simple,irrelevance", max_invalid=1)

    rows = published(release, "test")
    assert release.manifest.name == f"{BFCL}.simple-irrelevance"
    assert [json.loads(row["reward_model"]["ground_truth"]) for row in rows] == [
        [{"name": "f", "arguments": {"type": {"any_of": [1.5], "optional": True}}}],
        [{"name": "f", "arguments": {"at": [{"x": {"any_of": [1, 2]}}]}}],
        [],
    ]
    assert [row[:2] for row in rejected(release, "test")] == [(2, "invalid")]
    assert json.loads(rows[0]["extra_info"]["meta"])["tools"][0]["parameters"] == {
        "type": "object",
        "properties": {"type": {"type": "number"}, "at": {"type": "array", "items": {}}},
    }


def test_a_part_of_bfcl_is_not_taken_for_the_whole(copy):
    assert "file for multiple is missing" in refusal(copy, BFCL)
    (copy / "possible_answer/BFCL_v3_simple.json").unlink()
    assert "Can't join BFCL_v3_simple.json" in refusal(copy, BFCL, config="simple")
    with pytest.raises(UsageError, match="no config 'java'"):
        built(copy, BFCL, config="java")
