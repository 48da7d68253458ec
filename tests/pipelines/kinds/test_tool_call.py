"""The kinds tool_call and judge, through a build."""

import json

import pytest

from rlprep.pipelines.kinds import kind_for
from tests.pipelines.building import built, published, rejected
from tests.pipelines.curate.mixing import dataset, outcome
from tests.support.upstream import write_jsonl

CALL = {"name": "tide", "arguments": {"port": "Hull"}}
AS_TEXT = {"name": "tide", "arguments": '{"port": "Hull"}'}
KIND = kind_for("tool_call")


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ([{"id": "1", "type": "function", "function": AS_TEXT}], [CALL]),
        ({"role": "assistant", "content": None, "tool_calls": [{"function": AS_TEXT}]}, [CALL]),
        ({"type": "function_call", "content": None, **AS_TEXT}, [CALL]),
        ({"type": "message", "content": "Which port?"}, []),
        (f"<think>So.</think><tool_call>{json.dumps(CALL)}</tool_call>", [CALL]),
        ("<think>So.</think><response>Which port?</response>", []),
        (json.dumps([CALL]), [CALL]),
        (
            [{"f": {"a": [1, ""], "b": [{"c": [1, 2]}]}}],
            [
                {
                    "name": "f",
                    "arguments": {
                        "a": {"any_of": [1], "optional": True},
                        "b": {"c": {"any_of": [1, 2]}},
                    },
                }
            ],
        ),
    ],
)
def test_the_usual_ground_truths_take_one_form(truth, expected):
    text = KIND.from_text(truth) if isinstance(truth, str) else KIND.from_structure(truth)[0]
    assert json.loads(text) == expected
    assert KIND.from_text(text) == text
    assert KIND.why_unscorable("any", "{}", text) is None


def test_a_build_rejects_prose_and_calls_to_tools_that_are_not_offered(tmp_path):
    other = {"name": "tide", "arguments": {"day": 2}}
    answers = [[CALL, other], [], "Hull", [CALL | {"name": "wind"}]]
    tools = [{"name": "tide", "description": "Tides.", "parameters": {}}]
    rows = [{"q": f"Tide {n}?", "a": a, "tools": tools} for n, a in enumerate(answers)]
    rows.append(rows[0] | {"a": [other, CALL]})
    keys = {"question": "q", "answer": "a", "tool_schemas": "tools", "max_invalid": 1}
    file = write_jsonl(tmp_path / "rows.jsonl", rows)
    release = built(file, None, name="acme/tides", scorer="tool_call", **keys)
    truths = [json.loads(row["reward_model"]["ground_truth"]) for row in published(release)]
    assert sorted(truths, key=len) == [[], [CALL, other]]
    reasons = {place: reason for place, reason, _ in rejected(release)}
    assert reasons == {2: "invalid", 3: "unscorable", 4: "duplicate"}


def test_judged_rows_build_without_a_judge(tmp_path):
    rows = [{"q": "Why is ice slippery?", "a": "Names a film of water."}, {"q": "Why?", "a": []}]
    file = write_jsonl(tmp_path / "rows.jsonl", rows)
    keys = {"question": "q", "answer": "a", "max_invalid": 1}
    (row,) = published(built(file, None, name="acme/why", scorer="judge", **keys))
    assert row["prompt"][0]["content"] == "Why is ice slippery?"


def test_a_prompt_that_never_names_the_right_tool_gets_a_warning(tmp_path):
    rows = [{"q": q, "a": json.dumps([CALL])} for q in ("High water?", "Ask tide about Hull.")]
    result = outcome(tmp_path, **dataset(tmp_path, "calls", rows, scorer="tool_call"))
    [warning] = result.warnings
    assert warning.startswith("In 1 row, the prompt doesn't name the tool")
