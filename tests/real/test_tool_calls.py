"""On BFCL, ToolRL and NeMo Gym's rows, the right call earns 1 and nothing else does."""

import json
from collections import Counter
from typing import NamedTuple

import polars as pl
import pytest

from rlprep.pipelines.audit.grammar import blind_responses
from rlprep.pipelines.kinds import kind_for
from tests.trainer.scoring import score

KIND = kind_for("tool_call")
REPLY = "I can't do that with these tools."


class Row(NamedTuple):
    truth: str
    right: list
    """The right calls, read from the dataset without the scorer's code."""
    prompt: list
    tools: list | None

    def earns(self, response):
        meta = {"tools": self.tools}
        return score("tool_call", self.truth, response, meta, self.prompt[-1])["score"]


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def last_choice(value):
    if isinstance(value, dict):
        accepted = {key: [x for x in each if x != ""] for key, each in value.items()}
        return {key: last_choice(each[-1]) for key, each in accepted.items() if each}
    return list(map(last_choice, value)) if isinstance(value, list) else value


def bfcl(data):
    for file in sorted((data / "tasks/bfcl").glob("*.json")):
        key, rows = file.parent / "possible_answer" / file.name, lines(file)
        truths = [each["ground_truth"] for each in lines(key)] if key.exists() else [[]] * len(rows)
        for row, truth in zip(rows, truths, strict=True):
            right = [(name, last_choice(each)) for call in truth for name, each in call.items()]
            prompt = [json.dumps(row["function"]), row["question"][0][-1]["content"]]
            yield Row(KIND.from_structure(truth)[0], right, prompt, row["function"])


def toolrl(data):
    for row in pl.read_parquet(data / "wild/toolrl_test.parquet").iter_rows(named=True):
        truth = row["reward_model"]["ground_truth"]
        calls = [json.loads(line) for line in truth.splitlines() if line.startswith("{")]
        right = [(call["name"], call["parameters"]) for call in calls]
        ours = Row(KIND.from_text(truth), right, [turn["content"] for turn in row["prompt"]], None)
        assert ours.earns(truth) == 1
        yield ours


def nemo_gym(data):
    for row in lines(data / "tasks/nemo_gym/single_step_tool_use.jsonl"):
        action, request = row["expected_action"], row["responses_create_params"]
        right = [(action["name"], json.loads(action["arguments"]))] if "name" in action else []
        asked = [turn["content"] for turn in request["input"] if turn.get("role") == "user"]
        yield Row(KIND.from_structure(action)[0], right, asked[-1:], request["tools"])


def written(calls):
    texts = (json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls)
    return "\n".join(f"<tool_call>{text}</tool_call>" for text in texts) or REPLY


def mutants(right):
    (name, arguments), *rest = right
    yield from (written(rest), written([*right, right[0]]), written(right)[:-3])
    yield written([(name + "s", arguments), *rest])
    yield written([(name, arguments | {"extra": 1}), *rest])
    for key, value in arguments.items():
        for other in [[[value]]], f"{value}~":
            yield written([(name, arguments | {key: other}), *rest])


@pytest.mark.parametrize(("read", "count"), [(bfcl, 1240), (toolrl, 80), (nemo_gym, 5)])
def test_only_the_right_calls_earn_reward(shared_data, read, count):
    rows, tried = list(read(shared_data)), Counter()
    blind = [each.response for each in blind_responses(60, seed=0)]
    assert len(rows) == count
    for place, row in enumerate(rows):
        assert row.earns(written(row.right[::-1])) == 1, row
        assert KIND.why_unscorable("any", json.dumps({"tools": row.tools}), row.truth) is None
        other = rows[(place + count // 2) % count].right
        wrong = {"echo": ["", *row.prompt], "other": [written(other)] * (other != row.right)}
        if row.right:
            wrong |= {"mutant": mutants(row.right), "blind": [REPLY, *blind[place % 12 :: 12]]}
        for family, responses in wrong.items():
            for response in responses:
                tried[family] += 1
                assert row.earns(response) == 0, (response, row.truth)
    print(tried)
