"""The reward for TRL's `GRPOTrainer`: `reward_funcs=reward`, or `make_reward(strict=True)`."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rlprep_verl.adapters.scoring import METRICS, score

_THREADS = 8  # Programs and judges keep a response waiting.
_REASONING = ("reasoning_content", "reasoning", "thinking")


def make_reward(tokenizer: Any = None, **keywords: Any) -> Callable[..., list[float]]:
    """A reward function that gives these keywords to `compute_score`.

    With a tokenizer, it decodes each response's tokens as verl does, so that nothing depends on
    how TRL parsed them.
    """
    return partial(reward, tokenizer=tokenizer, reward_kwargs=keywords)


def reward(
    completions: Sequence[Any],
    data_source: Sequence[str],
    reward_model: Sequence[Mapping[str, Any]],
    extra_info: Sequence[Mapping[str, Any]],
    *,
    tokenizer: Any = None,
    reward_kwargs: Mapping[str, Any] | None = None,
    **batch: Any,
) -> list[float]:
    """The score of each completion. TRL passes every column of the export by its name."""
    if tokenizer is None:
        responses = list(map(_response, completions))
    else:
        responses = tokenizer.batch_decode(batch["completion_ids"], skip_special_tokens=True)
    rows = [
        {"data_source": source, "reward_model": truth, "extra_info": info}
        for source, truth, info in zip(data_source, reward_model, extra_info, strict=True)
    ]
    with ThreadPoolExecutor(_THREADS) as threads:
        results = list(threads.map(partial(score, **(reward_kwargs or {})), rows, responses))
    if results and (log := batch.get("log_metric")):
        for name in METRICS:
            log(f"rlprep/{name}", sum(result[name] for result in results) / len(results))
    return [float(result["score"]) for result in results]


def _response(completion: Any) -> str:
    if isinstance(completion, str):
        return completion
    return "\n".join(_written(each) for each in completion if each.get("role") != "tool")


def _written(message: Mapping[str, Any]) -> str:
    """The message as the model wrote it, before TRL parsed its reasoning and its calls out."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(block.get("text") or "" for block in content)
    calls = [
        f"<tool_call>\n{json.dumps(call.get('function', call), ensure_ascii=False)}\n</tool_call>"
        for call in message.get("tool_calls") or ()
    ]
    said = "\n".join(filter(None, [content, *calls]))
    reasoning = next((message[key] for key in _REASONING if message.get(key) is not None), None)
    if reasoning is None:
        return said
    # Reasoning that nothing follows was cut off, so it stays open.
    return f"<think>\n{reasoning}" + (f"\n</think>\n\n{said}" if said else "")
