"""Which responses the tool_call scorer pays."""

import json

import pytest

from rlprep_verl import ScorerError
from tests.trainer.scoring import score

CALL = '{"name": "tide", "arguments": {"port": "Hull", "days": 1}}'
TOOLS = {"tools": [{"name": "tide"}]}
QUESTION = "When is high water at Hull?"


def tagged(*texts):
    return "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in texts)


def earned(response, truth=f"[{CALL}]", question=QUESTION):
    return score("tool_call", truth, response, TOOLS, question)["score"]


def calls(*values):
    return json.dumps([{"name": "f", "arguments": {"x": value}} for value in values])


def test_the_usual_forms_are_read():
    as_text = {"name": "tide", "arguments": '{"days": 1.0, "port": "Hull"}'}
    wrapped = {"id": "1", "type": "function", "function": as_text}
    for response in (
        CALL,
        f"[{CALL}]",
        f"[TOOL_CALLS][{CALL}]",
        f"<think>{tagged('{}')}</think>I'll look.\n{tagged(CALL)} One moment.",
        f"Here:\n```json\n{CALL}\n```",
        f"From the <tools>, I pick:\n{tagged(CALL)}",
        tagged(f"```json\n{CALL}\n```"),
        f"```xml\n{tagged(CALL)}\n```",
        tagged(CALL.replace("arguments", "parameters")),
        json.dumps(wrapped),
        json.dumps({"tool_calls": [wrapped]}),
    ):
        assert (earned(response), earned(response, "[]")) == (1, 0), response
    for response in tagged(f"{CALL}\n{CALL}"), tagged(CALL, CALL), tagged(f"[{CALL}, {CALL}]"):
        assert (earned(response, f"[{CALL}, {CALL}]"), earned(response)) == (1, 0)


def test_a_broken_attempt_is_neither_a_call_nor_a_reply():
    for response in (
        *("", " ", "...", "[]", "<response></response>", QUESTION, QUESTION * 2, "high water"),
        *(tagged(CALL)[:end] for end in range(len(tagged(CALL)))),
        *(CALL[:end] for end in range(len(CALL))),
        *(tagged(CALL.replace("1", x)) for x in ("NaN", "1e999", '2, "days": 1', "9" * 9000)),
        tagged(CALL.replace("1", "[" * 50_000)),
        tagged(CALL.replace("1", "[" * 99 + "]" * 99)),
        tagged(CALL.replace('"name"', '"description": "", "name"')),
        tagged(CALL.replace('"name"', '"parameters": {}, "name"')),
        *(tagged(CALL, ""), tagged("[]"), f"{tagged(CALL)} or {CALL}", f"{CALL} or not"),
        *(f"<think>{tagged(CALL)}", f"{CALL}</tool_call>", "Sure: {'name': 'tide'}"),
        *("I'll run tide(port='Hull')", "[other(a=1)]", "<function=tide>", "{" * 100_000),
        *("Action: tide\nAction Input: Hull", "<tide><port>Hull</port></tide>", "tide port=Hull"),
        *("So functions.tide(port='Hull')", "commentary to=functions.tide json", "<|im_sep|>"),
    ):
        assert (earned(response), earned(response, "[]")) == (0, 0), response[:200]


def test_a_reply_is_right_only_where_no_call_is():
    for reply in "No tool gives the tide.", "<response>Which day?</response>", "请问哪一天":
        assert (earned(reply, "[]"), earned(reply)) == (1, 0)


def test_nulls_that_a_struct_adds_to_possible_answers_are_dropped():
    assert earned(CALL, [{"tide": {"port": ["Hull"], "days": [1], "x": None}, "f": None}]) == 1


def test_a_question_that_quotes_the_right_call_earns_nothing_when_echoed():
    question = f"You called {tagged(CALL)} and it failed. Try again."
    assert (earned(question, question=question), earned(CALL, question=question)) == (0, 1)


@pytest.mark.parametrize(
    ("expected", "given", "is_right"),
    [
        ([1], [1.0], 1),
        ([1], [True], 0),
        ([[False]], [[0]], 0),
        ([1], ["1"], 0),
        ([2**53 + 1], [2.0**53], 0),
        ([[1, 2]], [[2, 1]], 0),
        (["</tool_call>"], ["</tool_call>"], 1),
        ([{"any_of": [1, 2]}, 1], [1, 2], 1),
        ([{"any_of": [1, 2]}, 1], [2, 2], 0),
        ([{"any_of": [1, 2]}], [{"any_of": [1, 2]}], 0),
        ([[{"a": {"any_of": [1, 2]}}]], [[{"a": 2}]], 1),
        ([{"a": {"any_of": [1], "optional": True}}], [{}], 1),
        ([{"a": {"any_of": [1], "optional": True}}], [{"a": None}], 0),
        ([{"a": {"any_of": [1]}}], [{}], 0),
        ([{}], [{"a": 1}], 0),
        ([{"a": 1, "b": None}], [{"a": 1}], 1),
        ([{"a": 1, "b": None}], [{"a": 1, "b": None}], 1),
        ([{"a": 1, "b": None}], [{"a": 1, "b": 0}], 0),
    ],
)
def test_arguments_are_typed_and_calls_pair_off(expected, given, is_right):
    assert earned(tagged(calls(*given)), calls(*expected)) == is_right


@pytest.mark.parametrize(
    "truth", ["", "Hull", "7", "[{}]", calls({"any_of": []}), calls({"any_of": 1}), "[" * 9999]
)
def test_a_broken_row_is_an_error_even_for_an_empty_response(truth):
    with pytest.raises(ScorerError, match="no list of calls"):
        earned("", truth)
