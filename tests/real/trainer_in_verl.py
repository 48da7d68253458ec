"""Runs in verl's environment, where only `trainer/` is installed."""

import importlib
import threading
from pathlib import Path
from unittest.mock import patch


def main(request):
    importlib.import_module(request["first_import"])
    from verl.trainer.ppo.core_algos import ADV_ESTIMATOR_REGISTRY

    estimator = ADV_ESTIMATOR_REGISTRY["grpo_clip"]
    answer = {"file": estimator.__code__.co_filename}
    if request["first_import"] == "verl":
        answer |= {"advantages": advantages(), "stock": handed_over()}
    return answer


def advantages():
    """Those of the first two of 64 rollouts, of which only the first is right."""
    import numpy as np
    import torch
    import verl
    from hydra import compose, initialize_config_dir
    from verl.trainer.config import AlgoConfig
    from verl.trainer.ppo.ray_trainer import compute_advantage

    def node(*overrides):
        with initialize_config_dir(
            str(Path(verl.__file__).parent / "trainer/config"), version_base=None
        ):
            return compose(
                "ppo_trainer", ["algorithm.adv_estimator=grpo_clip", *overrides]
            ).algorithm

    def run(config):
        rewards = torch.zeros(64, 2)
        rewards[0, 0] = 1
        batch = verl.DataProto.from_dict(
            {"token_level_rewards": rewards, "response_mask": torch.tensor([[1, 0]] * 64)},
            {"uid": np.array(["one"] * 64, dtype=object)},
        )
        try:
            batch = compute_advantage(batch, config.adv_estimator, config=config).batch
        except ValueError as error:
            return str(error)
        assert torch.equal(batch["advantages"], batch["returns"])
        return batch["advantages"][:2].flatten().tolist()

    return {
        "grpo": run(AlgoConfig(adv_estimator="grpo")),
        "dataclass": run(AlgoConfig(adv_estimator="grpo_clip")),
        "default": run(node()),
        "tight": run(node("+algorithm.advantage_clip=0.1")),
        "wide": run(node("+algorithm.advantage_clip=100")),
        "unscaled": run(node("algorithm.norm_adv_by_std_in_grpo=false")),
        "zero": run(node("+algorithm.advantage_clip=0")),
    }


def handed_over():
    from rlprep_verl import ScorerError, compute_score

    def outcome(*row, **options):
        try:
            result = compute_score(*row, **options)
        except ScorerError as error:
            return str(error)
        return [result["score"], result["timed_out"]]

    stock = {"scorer": "stock"}
    answer = {
        "right": outcome("math_dapo", "Answer: 7", "7", stock),
        "wrong": outcome("math_dapo", "Answer: 8", "7", stock),
        "unknown": outcome("nobody/knows", "7", "7"),
        "symbolic": outcome("lighteval/MATH", r"\boxed{x+x}", "2x"),
    }
    # The sandbox's client is a stub, so no code runs and nothing is sent.
    code = {"sandbox_fusion_url": "stub", "memory_limit_mb": 64}
    with patch("verl.utils.reward_score.sandbox_fusion", create=True) as sandbox:
        sandbox.compute_score.return_value = 0.5, []
        answer["code"] = outcome("taco", "program", "tests", **code)
        answer["sandbox_got"] = sandbox.compute_score.call_args.args
        sandbox.compute_score.return_value = float("nan"), []
        answer["nan"] = outcome("taco", "program", "tests", **code)
        release = threading.Event()
        sandbox.compute_score.side_effect = lambda *_, **__: release.wait(60)
        answer["stuck"] = outcome("taco", "program", "tests", stock_timeout=0.1, **code)
        release.set()
    return answer
