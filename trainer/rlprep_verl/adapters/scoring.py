"""What the adapters share: the run's keywords, and scoring an exported row."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from rlprep_verl.grade import ScorerError
from rlprep_verl.reward import compute_score

KEYWORDS = "RLPREP_REWARD_KWARGS"
"""The variable that holds keywords for `compute_score` as JSON, like verl's `reward_kwargs`."""
METRICS = ("acc", "format_ok", "timed_out")

_END_TOKENS = re.compile(
    r"(?:(?:<[|\uff5c][\w\u2581]+[|\uff5c]>|</s>|<eos>|<end_of_turn>|<turn\|>|\[EOS\])\s*)+\Z"
)
_TAIL_CHARS = 200


def run_keywords() -> dict[str, Any]:
    """They never come from a row, since they can name a file to run or a server to ask."""
    try:
        keywords = json.loads(os.environ.get(KEYWORDS) or "{}")
    except ValueError:
        keywords = None
    if not isinstance(keywords, dict):
        raise ScorerError(f'{KEYWORDS} must be a JSON object, such as {{"strict": true}}.')
    return keywords


def score(row: Mapping[str, Any], response: str, **keywords: Any) -> dict[str, Any]:
    """`compute_score`'s result for a row with `data_source`, `reward_model` and `extra_info`."""
    truth, given = row["reward_model"]["ground_truth"], run_keywords() | keywords
    return compute_score(row["data_source"], response, truth, row["extra_info"], **given)


def unpacked(label: Any) -> dict[str, Any]:
    """The row that an export's `label` column holds."""
    try:
        row = json.loads(label)
        return {key: row[key] for key in ("data_source", "reward_model", "extra_info")}
    except (KeyError, TypeError, ValueError):
        raise ScorerError(
            "The label is not one that `rlprep export` wrote. Train on an export for this "
            "trainer, with `label` as the label's key."
        ) from None


def without_end_token(response: str) -> str:
    """verl decodes a response without special tokens, and some trainers decode it with them."""
    found = _END_TOKENS.search(response, max(len(response) - _TAIL_CHARS, 0))
    return response[: found.start()] if found else response
