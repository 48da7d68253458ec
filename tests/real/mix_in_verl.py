"""Runs in verl's environment: loads mixes, scores one, and dumps rollouts with verl's writers."""

import asyncio
import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

import verl
from hydra import compose, initialize_config_dir
from transformers import AutoTokenizer
from verl.trainer.ppo.ray_trainer import RayPPOTrainer
from verl.utils.dataset.rl_dataset import RLHFDataset

ROLLOUTS = 4
score = runpy.run_path(str(Path(__file__).with_name("launch_in_verl.py")))["score"]


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    folder = str(Path(verl.__file__).parent / "trainer/config")
    with initialize_config_dir(folder, version_base=None):
        config = compose("ppo_trainer", request["overrides"])
        example = compose("ppo_trainer", request["example"]["overrides"])
    train, val = (
        # Without a processor verl refuses image rows. Loading only asks whether there is one.
        RLHFDataset(list(files), tokenizer, config.data, processor=object())
        for files in (config.data.train_files, config.data.val_files)
    )
    rows = [train[n] for n in range(len(train))]
    dump(rows, tokenizer, Path(request["dumps"]))
    return {
        "mix": {
            "train": [describe(row) for row in rows],
            "val": [describe(val[n]) for n in range(len(val))],
        },
        "example": run_example(example, tokenizer, request["example"]["responses"]),
    }


def run_example(config, tokenizer, responses):
    """Load with verl's filter for long prompts on, and score every training row in one batch."""
    config.data.filter_overlong_prompts = True
    config.data.filter_overlong_prompts_workers = None
    train, val = (
        RLHFDataset(list(files), tokenizer, config.data)
        for files in (config.data.train_files, config.data.val_files)
    )
    train, val = ([rows[n] for n in range(len(rows))] for rows in (train, val))
    # This comes first, because the reward manager writes into a row's `extra_info`.
    loaded = [as_the_model_sees(row, tokenizer) for row in train + val]
    batch = []
    for row in train:
        [words] = [words for words in responses if words in row["extra_info"]["question"]]
        batch += [(row, words, text) for text in responses[words]]
    encoded = [tokenizer.encode(text + tokenizer.eos_token) for _, _, text in batch]
    rewards = asyncio.run(score(config, tokenizer, [row for row, _, _ in batch], encoded))
    return {
        "rows": loaded,
        "rewards": [
            reward | {"words": words, "scorer": row["extra_info"]["scorer"]}
            for (row, words, _), reward in zip(batch, rewards, strict=True)
        ],
    }


def as_the_model_sees(row, tokenizer):
    ids = tokenizer.apply_chat_template(row["raw_prompt"], add_generation_prompt=True)["input_ids"]
    return {
        "tokens": len(ids),
        "prompt": tokenizer.decode(ids),
        "nones": nones(row),
        **{key: row["extra_info"][key] for key in ("split", "question")},
    }


def nones(row):
    return [key for key, value in (row | row["extra_info"]).items() if value is None]


def describe(row):
    parts = [p for m in row["raw_prompt"] if isinstance(m["content"], list) for p in m["content"]]
    return {
        "images": sum(part["type"] == "image" for part in parts),
        "nones": nones(row),
        **{key: row[key] for key in ("data_source", "agent_name", "tools_kwargs", "index")},
    }


def decoded_prompt(row, tokenizer):
    def text(content):
        return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)

    messages = [message | {"content": text(message["content"])} for message in row["raw_prompt"]]
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    return tokenizer.decode(ids, skip_special_tokens=True)


def v1_trainer():
    # V1 imports a queue that verl doesn't bring, and that its writer never touches.
    sys.modules["transfer_queue"] = MagicMock()
    from verl.trainer.ppo.v1.trainer_base import PPOTrainer

    return PPOTrainer


def dump(rows, tokenizer, folder):
    """The row with index i passes i % 5 of its rollouts."""
    each = [(row, n) for row in rows for n in range(ROLLOUTS)]
    passed = [n < row["index"] % (ROLLOUTS + 1) for row, n in each]
    common = {
        "inputs": [decoded_prompt(row, tokenizer) for row, _ in each],
        "outputs": ["So."] * len(each),
        "gts": [row["reward_model"]["ground_truth"] for row, _ in each],
        "scores": [1.0 if is_right else -1.0 for is_right in passed],
        "global_steps": 1,
    }
    rewards = {"acc": passed, "row_id": [row["extra_info"]["row_id"] for row, _ in each]}
    uids = {"uid": [f"sample-{row['index']}_{n}_0" for row, n in each]}
    for name, trainer, extras in ("v0", RayPPOTrainer, rewards), ("v1", v1_trainer(), uids):
        trainer._write_generations(
            **common, reward_extra_infos_dict=extras, dump_path=str(folder / name)
        )
