"""The reward for OpenRLHF. An export has a file for `--reward.remote_url` that imports it."""

import logging
import re
from collections.abc import Sequence
from typing import Any

from rlprep_verl.adapters.scoring import METRICS, score, unpacked, without_end_token
from rlprep_verl.grade import ScorerError

_MIN_ENDING_CHARS = 12


def reward_func(
    queries: Sequence[str], prompts: Sequence[str], labels: Sequence[str], **_: Any
) -> dict[str, Any]:
    """OpenRLHF passes lists of one and wants plain numbers back. Longer lists give lists."""
    results = []
    for query, prompt, label in zip(queries, prompts, labels, strict=True):
        response = response_in(query, prompt)
        try:
            result = score(unpacked(label), response or "")
        except ScorerError as error:
            # OpenRLHF catches the error, and logs it only at the level of information.
            logging.getLogger(__name__).error("%s", error)
            raise
        results.append(result | {"prompt_not_found": float(response is None)})

    def column(name: str) -> Any:
        values = [float(result[name]) for result in results]
        return values[0] if len(values) == 1 else values

    logs = {name: column(name) for name in (*METRICS, "prompt_not_found")}
    return {"rewards": column("score"), "scores": column("score"), "extra_logs": logs}


def response_in(query: str, prompt: str) -> str | None:
    """What follows the prompt in a query, or None if the prompt's end is not there.

    The prompt is no prefix if it was cut from the left, if its images became many tokens, or if
    decoding changed its text. Its end is then found by an ending that it has only once, so none
    of its own text is ever taken for the response.
    """
    if query.startswith(prompt):
        return without_end_token(query[len(prompt) :])
    text, length = "".join(prompt.split()), _MIN_ENDING_CHARS
    while length < len(text) and text.find(text[-length:]) < len(text) - length:
        length += length // 4
    if not (found := re.search(r"\s*".join(map(re.escape, text[-length:])), query)):
        return None
    return without_end_token(query[found.end() :].removeprefix(prompt[len(prompt.rstrip()) :]))
