"""The environment for SkyRL. Run as a module, this is SkyRL's trainer with it registered."""

import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from rlprep_verl.adapters.scoring import METRICS, run_keywords, score, without_end_token

ENV_CLASS = "rlprep"
_MODULE = "rlprep_verl.adapters.skyrl"


def register(**keywords: Any) -> None:
    """Call this in the process that runs the training loop. Keywords go to `compute_score`."""
    gym = import_module("skyrl_gym")
    gym.registry.pop(ENV_CLASS, None)
    gym.register(ENV_CLASS, f"{_MODULE}:Environment", {"keywords": keywords})


@cache
def _environment() -> type:
    base = import_module("skyrl_gym.envs.base_text_env").BaseTextEnv

    class Environment(base):  # type: ignore[misc, valid-type]
        """One turn, whose reward is the response's score."""

        def __init__(
            self, env_config: Any, extras: Mapping[str, Any], keywords: Mapping[str, Any]
        ) -> None:
            super().__init__()
            self.row, self.keywords = extras, keywords
            self.metrics: dict[str, float] = {}

        def step(self, action: str) -> dict[str, Any]:
            result = score(self.row, without_end_token(action), **self.keywords)
            self.metrics = {name: result[name] for name in METRICS}
            reward = float(result["score"])
            return {"observations": [], "reward": reward, "done": True, "metadata": result}

        def get_metrics(self) -> dict[str, float]:
            return self.metrics

    return Environment


def __getattr__(name: str) -> type:
    """The class is made on first use, because its base class is SkyRL's."""
    if name != "Environment":
        raise AttributeError(f"module {_MODULE!r} has no attribute {name!r}")
    return _environment()


def _train(config: Any, keywords: Mapping[str, Any]) -> None:
    import_module(_MODULE).register(**keywords)
    import_module("skyrl.train.entrypoints.main_base").BasePPOExp(config).run()


def main() -> None:
    """The training loop is a Ray task, which has a registry and an environment of its own."""
    ray, skyrl = import_module("ray"), import_module("skyrl.train.entrypoints.main_base")
    keywords = run_keywords()
    config = skyrl.SkyRLTrainConfig.from_cli_overrides(sys.argv[1:])
    skyrl.validate_cfg(config)
    skyrl.initialize_ray(config)
    ray.get(ray.remote(num_cpus=1)(_train).remote(config, keywords))


if __name__ == "__main__":
    main()
