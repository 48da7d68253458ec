"""Runs in verl's environment, where nothing of ours is installed."""

from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import datasets
import verl
from hydra import compose, initialize_config_dir
from transformers import AutoTokenizer
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.utils.reward_score import default_compute_score


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    ours, theirs = request["files"], write_like_verls_script()

    def load(files, config):
        try:
            return describe(RLHFDataset(files, tokenizer, config.data))
        except Exception as error:
            return repr(error)

    with initialize_config_dir(
        str(Path(verl.__file__).parent / "trainer/config"), version_base=None
    ):
        default = compose("ppo_trainer")
        configs = [compose("ppo_trainer", overrides) for overrides in request["overrides"]]
    return {
        "together": load(ours, default),
        "theirs_first": load([theirs, *ours], default),
        "theirs_last": load([*ours, theirs], default),
        "overridden": [
            {
                "train_files": list(config.data.train_files),
                "val_files": list(config.data.val_files),
                "loaded": load(config.data.train_files, config),
            }
            for config in configs
        ],
        "has_scorer": {name: has_scorer(name) for name in request["data_sources"]},
        "scores": [default_compute_score(**case) for case in request["responses"]],
    }


def write_like_verls_script():
    row = {
        "question": "What is 1 plus 1?",
        "answer": "#### 2",
        "data_source": "theirs",
        "prompt": [{"role": "user", "content": "What is 1 plus 1?"}],
        "ability": "math",
        "reward_model": {"style": "rule", "ground_truth": "2"},
        "extra_info": {"split": "train", "index": 0, "answer": "#### 2", "question": "1 plus 1?"},
    }
    datasets.Dataset.from_list([row]).to_parquet("theirs.parquet")
    return "theirs.parquet"


def describe(dataset):
    sources = dataset.dataframe.data["data_source"].to_pylist()
    firsts = {name: dataset[sources.index(name)] for name in set(sources)}
    keys = ("raw_prompt", "reward_model", "index")
    return {
        "rows": Counter(sources),
        "first": {name: {key: row[key] for key in keys} for name, row in firsts.items()},
    }


def has_scorer(data_source):
    """Whether verl picks a scorer that takes a text. None of them is run on a model's code."""
    stub = SimpleNamespace(compute_score=lambda *_, **__: 0.0)
    # These three need packages that verl doesn't bring.
    stubs = dict.fromkeys(("prime_code", "prime_math", "geo3k"), stub)
    with patch.multiple("verl.utils.reward_score", create=True, **stubs):
        try:
            default_compute_score(data_source, "<answer>1</answer>", "1")
        except (NotImplementedError, TypeError):
            return False
    return True
