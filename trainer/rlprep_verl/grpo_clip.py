"""GRPO with its advantages clipped. verl imports this module through its plugin entry point."""

from typing import Any

from verl.trainer.ppo.core_algos import compute_grpo_outcome_advantage, register_adv_est

DEFAULT_CLIP = 5.0


def grpo_clip(
    token_level_rewards: Any, response_mask: Any, index: Any, config: Any = None, **kwargs: Any
) -> tuple[Any, Any]:
    """The advantages and returns of GRPO, within plus or minus `algorithm.advantage_clip`."""
    settings = {} if config is None else config
    clip = settings.get("advantage_clip")
    clip = DEFAULT_CLIP if clip is None else float(clip)
    if not clip > 0:
        raise ValueError(f"algorithm.advantage_clip must be above 0, not {clip}.")
    advantages, _ = compute_grpo_outcome_advantage(
        token_level_rewards=token_level_rewards,
        response_mask=response_mask,
        index=index,
        norm_adv_by_std_in_grpo=settings.get("norm_adv_by_std_in_grpo", True),
    )
    clipped = advantages.clamp(-clip, clip)
    return clipped, clipped


register_adv_est("grpo_clip")(grpo_clip)
