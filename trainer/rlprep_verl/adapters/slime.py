"""The reward for slime: `--custom-rm-path rlprep_verl.adapters.slime.reward`."""

import asyncio
from typing import Any

from rlprep_verl.adapters.scoring import score, unpacked, without_end_token


async def reward(args: Any, sample: Any, **_: Any) -> Any:
    """The score of a sample, or a list for a list. With `--reward-key`, each is a dict."""
    if isinstance(sample, list | tuple):
        return list(await asyncio.gather(*(reward(args, each) for each in sample)))
    # Scoring may wait for a program or a judge, while this loop also drives the generation.
    response = without_end_token(sample.response or "")
    result = await asyncio.to_thread(score, unpacked(sample.label), response)
    return result if getattr(args, "reward_key", None) else float(result["score"])
