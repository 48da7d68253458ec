"""Makes requests to the Hugging Face Hub, and waits for as long as its rate limit says."""

import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from email.utils import parsedate_to_datetime

import httpx2
from huggingface_hub import constants, get_session

from rlprep.pipelines.errors import ServiceError, redacted
from rlprep.pipelines.read.repos.hub_faults import (
    RAISE_THE_LIMIT,
    BusyError,
    ErrorWording,
    explained,
)
from rlprep.pipelines.runner import Result
from rlprep.pipelines.waits import Waits, current_waits

WINDOW_SECONDS = 300
"""The Hub counts requests in windows of this length, so no longer wait can be needed."""

_is_ours = ContextVar("is_ours", default=False)


def ask(request: Callable[[], Result], wording: ErrorWording, revision: str | None) -> Result:
    """Repeat only this request after a rate limit. Other faults are left to the task's retries."""
    waits = current_waits.get() or Waits()
    while True:
        with explained(wording, revision):
            try:
                return _without_backoff(request)
            except BusyError as error:
                if not (seconds := _demanded_seconds(error.response)):
                    raise
        limit = f"The Hub ({constants.ENDPOINT}) has hit its rate limit (429) for {wording.name}"
        if waits.seconds + seconds > WINDOW_SECONDS:
            after = f" after {waits.seconds:.0f} s of waiting" if waits.seconds else ""
            raise ServiceError(
                f"{limit}, and asks for {seconds} s{after}. That is longer than the "
                f"{WINDOW_SECONDS} s that rlprep waits in all. {RAISE_THE_LIMIT} Or try again "
                f"later. {wording.offline}"
            )
        waits.wait(seconds, redacted(f"{limit}. Waiting {seconds} s, as asked. {RAISE_THE_LIMIT}"))


def _without_backoff(request: Callable[[], Result]) -> Result:
    """The client would sleep on a busy answer, in silence and with no cap, so it never sees one.

    The session may be a user's too. The hook does nothing to their requests.
    """
    if _raise_if_busy not in (hooks := get_session().event_hooks["response"]):
        hooks.append(_raise_if_busy)
    token = _is_ours.set(True)
    try:
        return request()
    finally:
        _is_ours.reset(token)


def _raise_if_busy(response: httpx2.Response) -> None:
    if _is_ours.get() and (response.status_code in (408, 429) or response.is_server_error):
        raise BusyError(response)


def _demanded_seconds(response: httpx2.Response) -> int:
    """The wait that a 429 names, or 0. A quota with requests left is the last resort."""
    if response.status_code != 429:
        return 0
    due: list[int] = []
    others: list[int] = []
    for quota in response.headers.get("RateLimit", "").split(","):
        if reset := re.search(r"\bt\s*=\s*([0-9]{1,18})", quota):
            (others if re.search(r"\br\s*=\s*[1-9]", quota) else due).append(int(reset[1]))
    after = response.headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        is_date = ":" in after
        seconds = (
            parsedate_to_datetime(after).timestamp() - time.time() if is_date else float(after)
        )
        due.append(max(math.ceil(seconds), 0))
    return max(due) if due else min(others, default=0)
