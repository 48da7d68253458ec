"""Each source's prompt asks for what its scorer reads. A new source inherits these tests."""

import json
import re

import pytest

from rlprep.pipelines.sources import all_sources
from rlprep_verl import compute_score
from rlprep_verl.registry import BUILT_IN
from rlprep_verl.scorers.qa import targets
from tests.pipelines.building import published

# What a model writes when its prompt says this. Kept apart from the scorers' own templates, or
# the two would agree by construction.
OBEDIENCE = {
    r'after "####"': "#### {}",
    r"\\boxed\{\}": "So it is $\\boxed{{{}}}$.",
    r'after "Answer:"': "Answer: {}",
    r"<answer>": "<answer> {} </answer>",
    r'end with "The answer is X"': "The answer is {}.",
    r"select the correct option": "The correct option is {}.",
}
# This meets the constraints of every sample row.
COMPLIANT = "<<Picnic>>\n* Bread with yeast\n* Cheese\n* Tea"


def scored_by(*, code):
    """Right programs need the sandbox, so tests/real/test_catalogue.py runs those."""
    chosen = [s for s in all_sources() if s.scorer in BUILT_IN and (s.scorer == "code") == code]
    # The gym scorer starts a worker that imports all of reasoning-gym.
    marks = {"gym": pytest.mark.slow}
    return [pytest.param(s, id=s.name, marks=marks.get(s.scorer, ())) for s in chosen]


@pytest.fixture(scope="module", params=scored_by(code=False))
def rows(request, sampled):
    release = sampled(request.param.name)
    assert not any("unscorable" in split.rejected for split in release.manifest.splits.values())
    return [row for split in release.manifest.splits for row in published(release, split)]


def score(row, response, *, strict):
    truth = row["reward_model"]["ground_truth"]
    return compute_score(row["data_source"], response, truth, row["extra_info"], strict=strict)


def obeying(row, answer):
    prompt = " ".join(message["content"] for message in row["prompt"])
    instruction = prompt.replace(row["extra_info"]["question"], "")
    forms = [form for words, form in OBEDIENCE.items() if re.search(words, instruction)]
    assert len(forms) == 1, f"Add to OBEDIENCE how a model answers this: {instruction!r}"
    return f"Let me work through it.\n{forms[0].format(answer)}"


def calling(calls):
    return "".join(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls)


def first_accepted(value):
    return value["any_of"][0] if isinstance(value, dict) and "any_of" in value else value


def right_and_wrong(row):
    truth = row["reward_model"]["ground_truth"]
    match row["extra_info"]["scorer"]:
        case "constraints":
            return COMPLIANT, "Well, no. " * 30
        case "tool_call":
            calls = [
                call | {"arguments": {k: first_accepted(v) for k, v in call["arguments"].items()}}
                for call in json.loads(truth)
            ]
            wrong = calling([{"name": "another", "arguments": {}}])
            return calling(calls) or "None of these tools can answer that.", wrong
        case "gym":
            answer = json.loads(truth)["answer"]
        case _:
            answer = targets(truth)[0]
    return obeying(row, answer), obeying(row, "987654321")


def test_the_right_answer_given_as_asked_earns_one_in_strict_mode(rows):
    for row in rows:
        assert score(row, right_and_wrong(row)[0], strict=True)["score"] == 1


def test_a_wrong_answer_and_an_empty_response_earn_nothing(rows):
    for row in rows:
        for response in right_and_wrong(row)[1], "":
            assert score(row, response, strict=False)["score"] == 0


@pytest.mark.parametrize("source", scored_by(code=True))
def test_a_code_problem_asks_for_a_block_and_pays_no_empty_response(source, sampled):
    release = sampled(source.name)
    for row in (row for split in release.manifest.splits for row in published(release, split)):
        assert "```python" in row["prompt"][-1]["content"]
        assert score(row, "", strict=False)["score"] == 0


DAPO = "BytedTsinghua-SIA/DAPO-Math-17k"


@pytest.mark.parametrize("dataset", ["openai/gsm8k", "openai/aqua_rat", DAPO])
def test_a_replaced_instruction_is_the_one_that_is_scored(sampled, dataset):
    instruction = "Reply inside <answer> and </answer>."
    usual = published(sampled(dataset))
    reworded = published(sampled(dataset, system="Be brief.", instruction=instruction))
    for old, row in zip(usual, reworded, strict=True):
        system, user = row["prompt"]
        assert system == {"role": "system", "content": "Be brief."}
        assert user["content"].startswith(row["extra_info"]["question"])
        assert user["content"].endswith(instruction)
        assert row["extra_info"]["row_id"] == old["extra_info"]["row_id"]
        truth = row["reward_model"]["ground_truth"]
        assert score(row, obeying(row, truth), strict=True)["score"] == 1
        assert score(row, f"#### {truth}", strict=True)["score"] == 0


def test_a_system_prompt_leaves_upstreams_own_messages_alone(sampled):
    old, new = published(sampled(DAPO))[0], published(sampled(DAPO, system="Be brief."))[0]
    assert new["prompt"] == [{"role": "system", "content": "Be brief."}, *old["prompt"]]


def test_empty_wording_leaves_the_bare_problem(sampled):
    row = published(sampled("openai/gsm8k.tool", system="", instruction=""))[0]
    assert row["prompt"] == [{"role": "user", "content": row["extra_info"]["question"]}]
    assert json.loads(row["extra_info"]["meta"]) == {"answer_format": "statement"}


def test_a_reward_model_overrides_upstreams_style(sampled):
    assert published(sampled(DAPO, scorer="model"))[0]["reward_model"]["style"] == "model"
