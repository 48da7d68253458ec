"""Runs in verl's environment: composes one launch, loads its rows, and scores the first."""

import asyncio
from pathlib import Path

import verl
from hydra import compose, initialize_config_dir
from launch_in_verl import score, validated
from transformers import AutoTokenizer
from verl.utils.dataset.rl_dataset import RLHFDataset


def main(request):
    folder = Path(verl.__file__).parent / "trainer/config"
    with initialize_config_dir(str(folder), version_base=None):
        config = compose("ppo_trainer", request["overrides"])
    tokenizer = AutoTokenizer.from_pretrained(config.actor_rollout_ref.model.path)
    train = RLHFDataset(config.data.train_files, tokenizer, config.data)
    val = RLHFDataset(config.data.val_files, tokenizer, config.data)
    prompts = [
        tokenizer.apply_chat_template(prompt, add_generation_prompt=True, tokenize=False)
        for prompt in [*train.dataframe["prompt"], *val.dataframe["prompt"]]
    ]
    responses = [tokenizer.encode(text) for text in request["responses"]]
    rewards = asyncio.run(score(config, tokenizer, [train[0]] * len(responses), responses))
    return {
        "settings": validated(config),
        "rows": {"train": len(train), "val": len(val)},
        "batch_size": config.data.train_batch_size,
        "longest_prompt": max(len(tokenizer.encode(prompt)) for prompt in prompts),
        "scores": [reward["reward_score"] for reward in rewards],
    }
