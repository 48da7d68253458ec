"""Runs in verl's environment: all that a launch does on a CPU, with a model that is scripted."""

import asyncio
import sys
from pathlib import Path

import mlflow
import numpy as np
import torch
import verl
from hydra import compose, initialize_config_dir
from hydra.errors import InstantiationException
from omegaconf import OmegaConf
from transformers import AutoTokenizer
from verl.experimental.agent_loop.agent_loop import DictConfigWrap, ToolListWrap
from verl.experimental.agent_loop.single_turn_agent_loop import SingleTurnAgentLoop
from verl.experimental.agent_loop.tool_agent_loop import ToolAgentLoop
from verl.tools.tool_registry import load_all_tools
from verl.trainer.ppo.core_algos import get_adv_estimator_fn
from verl.trainer.ppo.reward import load_reward_manager
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
from verl.utils.rollout_trace import RolloutTraceConfig, rollout_trace_attr, rollout_trace_op
from verl.workers.rollout.replica import TokenOutput


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    with initialize_config_dir(
        str(Path(verl.__file__).parent / "trainer/config"), version_base=None
    ):
        configs = {
            name: compose("ppo_trainer", request["users"] + overrides)
            for name, overrides in request["launches"].items()
        }
    settings = {name: validated(config) for name, config in configs.items()}
    dataset = RLHFDataset(configs["plain"].data.train_files, tokenizer, configs["plain"].data)
    rows = [dataset[place] for place, _ in request["responses"]]
    texts = [text + tokenizer.eos_token for _, text in request["responses"]]
    responses = [tokenizer.encode(text) for text in texts]

    # This comes before tracing is switched on, which can't be undone.
    dialogues = asyncio.run(converse(configs["tool"], request))

    async def run():
        await record(configs["tracing"], tokenizer, rows, responses)
        own = RLHFDataset(configs["own"].data.train_files, tokenizer, configs["own"].data)
        pairs = [(own[n], text) for n in range(len(own)) for text in request["own_responses"]]
        own_rows, encoded = [row for row, _ in pairs], [tokenizer.encode(t) for _, t in pairs]
        return {
            name: await score(configs[name], tokenizer, rows, responses)
            for name in ("plain", "strict", "stock")
        } | {"own": await score(configs["own"], tokenizer, own_rows, encoded)}

    rewards = asyncio.run(run())
    mlflow.flush_trace_async_logging()
    exec(request["export"], {})
    return {
        "settings": settings,
        "rows": len(dataset),
        "rewards": rewards,
        "dialogues": dialogues,
        "exported": Path("traces.jsonl").read_text(),
        "started_ray": sys.modules["ray"].is_initialized(),
    }


def validated(config):
    validate_config(config, need_reference_policy(config), need_critic(config))
    # Among 64 rollouts, the only right one has an advantage of nearly 8.
    rewards, advantage = torch.eye(64)[:, :1], None
    if not need_critic(config):
        advantages, _ = get_adv_estimator_fn(config.algorithm.adv_estimator)(
            rewards, torch.ones_like(rewards), np.zeros(64), config=config.algorithm
        )
        advantage = advantages.max().item()
    return {
        "algorithm": instantiated(config.algorithm),
        "algorithm_without_clip": instantiated(
            OmegaConf.masked_copy(config.algorithm, list({*config.algorithm} - {"advantage_clip"}))
        ),
        "advantage": advantage,
        "reward": OmegaConf.to_container(config.reward.custom_reward_function, resolve=True),
        "validates": config.trainer.val_before_train,
        "validation": vars(omega_conf_to_dataclass(config.actor_rollout_ref.rollout.val_kwargs)),
        "use_v1": config.trainer.use_v1,
        "max_prompt_length": config.data.max_prompt_length,
    }


def instantiated(node):
    try:
        return type(omega_conf_to_dataclass(node)).__name__
    except InstantiationException as error:
        return str(error)


async def score(config, tokenizer, rows, responses):
    manager = load_reward_manager(config, tokenizer)
    width = max(map(len, responses))
    tensors = {
        "responses": torch.tensor([ids + [0] * (width - len(ids)) for ids in responses]),
        "attention_mask": torch.arange(width) < torch.tensor([[len(ids)] for ids in responses]),
    }
    batch = verl.DataProto.from_single_dict(collate_fn(rows) | tensors)
    return await asyncio.gather(*map(manager.run_single, batch.chunk(len(rows))))


class ScriptedModel:
    def __init__(self, tokenizer, response):
        self.tokenizer, self.response = tokenizer, response

    @rollout_trace_op
    async def generate(self, **kwargs):
        return TokenOutput(token_ids=self.response)


class ScriptedTurns:
    def __init__(self, tokenizer, turns):
        self.turns = (tokenizer.encode(turn + tokenizer.eos_token) for turn in turns)

    async def generate(self, **kwargs):
        return TokenOutput(token_ids=next(self.turns))


async def converse(config, request):
    """All the dialogues at once, on one set of tools, as in a worker of verl's."""
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    tokenizer.chat_template = request["tool_template"]
    dataset = RLHFDataset(config.data.train_files, tokenizer, config.data)
    tools = load_all_tools(config.actor_rollout_ref.rollout.multi_turn.tool_config_path, None)

    async def run(row, turns):
        loop = ToolAgentLoop(
            trainer_config=DictConfigWrap(config),
            server_manager=ScriptedTurns(tokenizer, turns),
            tokenizer=tokenizer,
            processor=None,
            dataset_cls=RLHFDataset,
            data_config=DictConfigWrap(config.data),
            tools=ToolListWrap(tools),
        )
        return await loop.run({}, **row)

    rows = [dataset[place] for place in range(len(request["dialogues"]))]
    outputs = await asyncio.gather(*map(run, rows, request["dialogues"]))
    rewards = await score(config, tokenizer, rows, [output.response_ids for output in outputs])
    return [
        {
            "prompt": tokenizer.decode(output.prompt_ids),
            "response": tokenizer.decode(output.response_ids),
            "tool_rewards": output.extra_fields["tool_rewards"],
            "score": reward["reward_score"],
        }
        for output, reward in zip(outputs, rewards, strict=True)
    ]


async def record(config, tokenizer, rows, responses):
    trace = config.actor_rollout_ref.rollout.trace
    RolloutTraceConfig.init(
        trace.project_name,
        trace.experiment_name,
        trace.backend,
        trace.token2text,
        trace.max_samples_per_step_per_worker,
    )
    columns = verl.DataProto.from_single_dict(collate_fn(rows)).non_tensor_batch
    for step, response in enumerate(responses):
        row = {name: column[step] for name, column in columns.items()}
        loop = SingleTurnAgentLoop(
            trainer_config=DictConfigWrap(config),
            server_manager=ScriptedModel(tokenizer, response),
            tokenizer=tokenizer,
            processor=None,
            dataset_cls=RLHFDataset,
            data_config=DictConfigWrap(config.data),
        )
        with rollout_trace_attr(row["index"], step, rollout_n=0, name="agent_loop"):
            await loop.run({}, **row)
