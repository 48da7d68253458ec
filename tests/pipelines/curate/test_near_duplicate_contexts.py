"""Rows whose questions read alike, and whose answers agree, can still be different problems."""

import pytest

from tests.pipelines.building import rejected
from tests.pipelines.curate.mixing import outcome
from tests.support.upstream import write_jsonl

CODE = "What does this print?\n```python\ns=0\nfor i in range(3):\n    s+=i\n{}s*=1\nprint(s)\n```"


def row(question, system=None, image=None):
    messages = [{"role": "system", "content": system}] if system else []
    tools = {"tools_kwargs": {"bash": {"create_kwargs": {"image": image}}}} if image else {}
    return {
        "data_source": "openai/gsm8k",
        "prompt": [*messages, {"role": "user", "content": question}],
        "reward_model": {"style": "rule", "ground_truth": "3"},
        "extra_info": {"split": "train", **tools},
    } | ({"agent_name": "swe_agent"} if image else {})


def reasons(folder, rows):
    keys = {"from": str(write_jsonl(folder / "train.jsonl", rows)), "near_dedup": True}
    return [(n, reason) for n, reason, _ in rejected(outcome(folder, **keys).release)]


@pytest.mark.parametrize("respelled", [str, str.lower], ids=["same", "respelled"])
def test_rows_with_other_facts_arguments_or_indentation_all_stay(tmp_path, respelled):
    balance, task = "What is my balance?", "Fix the failing tests in /testbed."
    rows = [
        row(balance, system="Account balance: 3 USD."),
        row(respelled(balance), system="Account balance: 5 USD, less a fee of 2 USD."),
        row(task, image="swe/repo-0"),
        row(respelled(task), image="swe/repo-1"),
        row(CODE.format("    ")),
        row(respelled(CODE).format("")),
    ]
    assert reasons(tmp_path, rows) == []


def test_wording_or_the_same_context_hides_no_near_duplicate(tmp_path):
    rows = [
        row("What is 1 + 2?", system="You are a helpful assistant."),
        row("what is 1 + 2", system="Think step by step."),
        row("What is my balance?", system="Account balance: 3 USD."),
        row("what is my balance", system="Account balance: 3 USD."),
        row(CODE.format("    ")),
        row(CODE.lower().format("    ")),
    ]
    assert reasons(tmp_path, rows) == [(n, "near_duplicate") for n in (1, 3, 5)]
