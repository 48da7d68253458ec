"""Loads each export with its trainer's own loader, and scores it through that trainer's call."""

import asyncio
import importlib.util
import os
import pkgutil
import shlex
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace as Space

import torch
from datasets import load_dataset
from transformers import AutoTokenizer


def launched(lines):
    """The command's words. Its variable is set, as a shell would set it."""
    setting, *words = shlex.split(lines.replace("\\\n", ""))
    name, _, os.environ[name] = setting.partition("=")
    return words


def cases(request, question):
    return next(((w, texts) for w, texts in request["responses"].items() if w in question), None)


def in_trl(request, tokenizer):
    from trl import GRPOTrainer
    from trl.chat_template_utils import add_response_schema, parse_response, qwen3_chat_template
    from trl.scripts.grpo import make_parser

    words = [*launched(request["trl"])[2:], "--use_cpu", "true"]
    args = make_parser().parse_args_and_config(words)[0]
    splits = load_dataset(args.dataset_name)
    assert len(splits[args.dataset_test_split])
    trainer = Space(
        accelerator=Space(device="cpu", is_main_process=False),
        args=Space(report_to=[]),
        state=Space(global_step=0),
        environments=None,
        reward_funcs=list(map(pkgutil.resolve_name, args.reward_funcs)),
        reward_processing_classes=[None],
        reward_func_names=["reward"],
        _log_completion_extra=None,
        _log_metric=lambda name, value: None,
    )
    parser = AutoTokenizer.from_pretrained(request["tokenizer"])
    parser.chat_template = qwen3_chat_template
    parser = add_response_schema(parser)

    def parsed(text):
        ids = parser(f"<think>\nHm.\n</think>\n\n{text}<|im_end|>")["input_ids"]
        message = parse_response(parser, ids, prefix=[])
        assert message["reasoning_content"]
        return message

    scores = {"trl": {}, "trl, parsed": {}}
    for row in splits[args.dataset_train_split]:
        if case := cases(request, row["extra_info"]["question"]):
            words, texts = case
            plain = [[{"role": "assistant", "content": text}] for text in texts]
            for name, said in ("trl", plain), ("trl, parsed", [[parsed(t)] for t in texts]):
                rows, prompts = [row] * len(texts), [row["prompt"]] * len(texts)
                rewards = GRPOTrainer._calculate_rewards(trainer, rows, prompts, said, None)
                scores[name][words] = rewards[:, 0].tolist()
    return scores


def in_openrlhf(request, tokenizer):
    from openrlhf.datasets.prompts_dataset import PromptDataset
    from openrlhf.datasets.utils import blending_datasets
    from openrlhf.utils.agent import SingleTurnAgentExecutor

    words = launched(request["openrlhf"])
    # Its parser is under `__main__`, in a module that imports vLLM.
    package = Path(importlib.util.find_spec("openrlhf").origin).parent
    source = (package / "cli" / "train_ppo_ray.py").read_text()
    assert all(f'"{word}"' in source for word in words if word.startswith("--"))
    given = dict(pairwise(words))
    keys = {key: given[f"--data.{key}"] for key in ("input_key", "label_key")}
    data = Space(**keys, apply_chat_template="--data.apply_chat_template" in words)
    strategy = Space(args=Space(data=data), print=print, is_rank_0=lambda: False)
    rows = blending_datasets(given["--data.prompt_dataset"], strategy=strategy)
    executor = SingleTurnAgentExecutor(given["--reward.remote_url"])

    def reward(prompt, label, text, room):
        async def generate(*_, **__):
            ids = tokenizer(text + tokenizer.eos_token)["input_ids"]
            return Space(outputs=[Space(token_ids=ids, finish_reason="stop")])

        sampling, engine = Space(max_tokens=1, logprobs=None), Space(generate=generate)
        done = asyncio.run(executor.execute(prompt, label, sampling, room, tokenizer, engine))
        torch.tensor([done["reward"], done["scores"], *done["extra_logs"].values()])
        return done["reward"]

    scores = {"openrlhf": {}, "openrlhf, cut": {}}
    loaded = PromptDataset(rows, tokenizer, strategy)
    for row, (_, prompt, label, _) in zip(rows, loaded, strict=True):
        if case := cases(request, row["extra_info"]["question"]):
            for name, room in ("openrlhf", 9999), ("openrlhf, cut", 25):
                scores[name][case[0]] = [reward(prompt, label, text, room) for text in case[1]]
    return scores


def in_skyrl(request, tokenizer):
    import skyrl_gym
    from omegaconf import OmegaConf
    from skyrl.train.config.config import DataConfig, EnvironmentConfig, ModelConfig
    from skyrl.train.dataset.dataset import PromptDataset
    from skyrl_gym.metrics import aggregate_for_environment

    from rlprep_verl.adapters.skyrl import register

    # Its whole config imports a module that needs Python 3.12, so the parts are made one by one.
    given = OmegaConf.from_cli(launched(request["skyrl"])[3:])
    ModelConfig.from_dict_config(given.trainer.policy.model)
    data = DataConfig.from_dict_config(given.data)
    register()
    scores = {}
    for prompt, name, extras, _ in PromptDataset(data.train_data, tokenizer, 9999, 1):
        assert name == EnvironmentConfig.from_dict_config(given.environment).env_class
        words, texts = cases(request, extras["extra_info"]["question"]) or (None, ())
        for text in texts:
            env = skyrl_gym.make(name, env_config={}, extras=extras)
            env.init(prompt)
            step = env.step(text)
            assert step["done"]
            assert "acc" in aggregate_for_environment(name, [env.get_metrics()])
            scores.setdefault(words, []).append(step["reward"])
    return {"skyrl": scores}


def image_sizes(request):
    from openrlhf.utils.vlm_utils import load_images
    from trl.data_utils import prepare_multimodal_messages

    trl, openrlhf = (Path(request["images"], name) for name in ("trl", "openrlhf"))
    sizes = {"trl": [], "openrlhf": []}
    for row in load_dataset(str(trl))["train"]:
        messages = prepare_multimodal_messages(row["prompt"], images=row["images"])
        blocks = [block for message in messages for block in message["content"]]
        assert not any("<image>" in (block["text"] or "") for block in blocks)
        sizes["trl"].append([block["image"].size for block in blocks if block["type"] == "image"])
    for row in load_dataset("parquet", data_files=str(openrlhf / "train.parquet"))["train"]:
        sizes["openrlhf"].append([image.size for image in load_images(row["images"])])
    return sizes


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    scores = {}
    for trainer in in_trl, in_openrlhf, in_skyrl:
        scores |= trainer(request, tokenizer)
    return {"scores": scores, "images": image_sizes(request)}
