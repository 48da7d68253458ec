"""Runs in verl's environment, where nothing of ours is installed."""

from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import verl
from hydra import compose, initialize_config_dir
from transformers import AutoTokenizer
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.utils.reward_score import default_compute_score, prime_code

_FETCHED_ROWS = 40


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    folder = Path(verl.__file__).parent / "trainer/config"
    with initialize_config_dir(str(folder), version_base=None):
        config = compose("ppo_trainer").data

    def load(files):
        try:
            # verl only asks that there be a processor, until it counts tokens or rolls out.
            dataset = RLHFDataset(files, tokenizer, config, processor=SimpleNamespace())
            places = range(0, len(dataset), len(dataset) // _FETCHED_ROWS + 1)
            return {"count": len(dataset), "rows": [describe(dataset[n]) for n in places]}
        except Exception as error:
            return {"count": repr(error)}

    return {
        "loaded": {name: load(files) for name, files in request["files"].items()},
        "scores": {
            name: [score(*case) for case in cases] for name, cases in request["responses"].items()
        },
        "tests": [tests_as_read(truth) for truth in request["code_truths"]],
    }


def describe(row):
    contents = [message["content"] for message in row["raw_prompt"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return {
        "images": [part["image"].convert("RGB").size for part in parts if part["type"] == "image"],
        "agent_name": row.get("agent_name"),
        "tools_kwargs": row["tools_kwargs"],
        "meta": row["extra_info"]["meta"],
    }


def score(data_source, response, truth):
    try:
        result = default_compute_score(data_source, response, truth)
    except ModuleNotFoundError as error:
        return f"needs {error.name}"
    return result["score"] if isinstance(result, dict) else result


def tests_as_read(truth):
    """What verl's code scorer would run first, and the score if a program passed only that test."""
    asked = []

    def in_place_of_running(in_outs, **_):
        asked.append(in_outs)
        return [len(asked) == 2], [{}]

    with patch.object(prime_code, "apps_check_correctness", in_place_of_running):
        partial = default_compute_score("codecontests", "", truth)
    return {"all": len(asked[0]["inputs"]), "first": asked[1], "score": partial}
