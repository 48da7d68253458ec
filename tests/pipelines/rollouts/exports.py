"""Calls in the shape that Weave gives verl's rollouts."""

import csv
import io


def weave_call(row, response="#### 1<|im_end|>", **changes):
    index = row["extra_info"]["index"]
    return {
        "id": f"call-{index}",
        "op_name": "weave:///team/project/op/SingleTurnAgentLoop.run:0",
        "parent_id": None,
        "attributes": {"sample_index": index, "step": 3, "rollout_n": 0, "validate": False},
        "inputs": {"sampling_params": {"top_k": -1}, "kwargs": {**row, "index": index}},
        "output": {"response_ids": [1, 2], "reward_score": None, "response_text": response},
    } | changes


def dotted(record, prefix=""):
    flat = {}
    for key, value in record.items():
        flat |= dotted(value, f"{prefix}{key}.") if type(value) is dict else {prefix + key: value}
    return flat


def as_csv(calls, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dotted(calls[0])), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(map(dotted, calls))
    return text.getvalue()
