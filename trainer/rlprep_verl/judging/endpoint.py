"""One chat completion from an OpenAI-compatible server, with retries."""

import json
import os
import random
import re
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from time import sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from rlprep_verl.grade import ScorerError

KEY = "RLPREP_JUDGE_API_KEY"
_ATTEMPTS = 5
_MAX_WAIT_SECONDS = 60
_MAX_BYTES = 4_000_000


class RefusedError(ScorerError):
    """The server works, but not for this request."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the key on to the new address."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def complete(endpoint: str, body: Mapping[str, Any], timeout: float) -> bytes:
    """The body of the server's answer. No error that this raises holds the key."""
    request = _request(endpoint, body)
    for attempt in range(_ATTEMPTS):
        wait = 2**attempt * random.uniform(0.5, 1)
        try:
            status, asked_wait, content = _send(request, timeout)
        except (OSError, HTTPException, ValueError) as error:
            fault = f"can't be reached: {shown(str(error))}"
        else:
            if status == 200:
                return content
            fault = f"answered {status}"
            if status in (401, 403):  # The body may quote a part of the key.
                raise ScorerError(f"The judge {fault}. Check ${KEY} on every node.")
            if 300 <= status < 400:
                raise ScorerError(f"The judge {fault}, a redirect. Give its final address.")
            fault += f": {shown(content.decode(errors='replace'))}"
            if status < 500 and status not in (408, 409, 429):
                kind = RefusedError if status in (400, 413, 422) else ScorerError
                raise kind(
                    f"The judge {fault}. Check judge_model, that judge_endpoint ends in /v1, and "
                    "that the model's context holds the row and judge_max_tokens."
                )
            if re.fullmatch(r"[0-9]{1,9}", asked_wait):
                wait = max(wait, min(int(asked_wait), _MAX_WAIT_SECONDS))
        if attempt + 1 < _ATTEMPTS:
            sleep(wait)
    raise ScorerError(
        f"After {_ATTEMPTS} attempts, the judge at {urlsplit(endpoint).netloc} {fault}. "
        "Check that it runs, or raise judge_timeout."
    )


def shown(text: str) -> str:
    """The start of a server's text, without the key."""
    if key := os.environ.get(KEY, "").strip():
        for form in key, json.dumps(key)[1:-1], key.replace("/", "\\/"):
            text = text.replace(form, "***")
    return repr(text[:300])


def _request(endpoint: str, body: Mapping[str, Any]) -> urllib.request.Request:
    if not re.fullmatch(
        r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?(?:/[\w./~%-]*)?", endpoint
    ):
        raise ScorerError(
            "judge_endpoint must be a URL such as http://HOST:8000/v1, with no password or query. "
            f"A key belongs in ${KEY}."
        )
    headers = {"Content-Type": "application/json", "User-Agent": "rlprep"}
    if key := os.environ.get(KEY, "").strip():
        if not re.fullmatch(r"[!-~]+", key):
            raise ScorerError(f"${KEY} must be printable ASCII without spaces. Set it again.")
        headers["Authorization"] = f"Bearer {key}"
    # A lone surrogate becomes a question mark, since some servers fail on one.
    data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    return urllib.request.Request(f"{endpoint.rstrip('/')}/chat/completions", data, headers)


def _send(request: urllib.request.Request, timeout: float) -> tuple[int, str, bytes]:
    try:
        reply = urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout)
    except HTTPError as error:
        reply = error
    with reply:
        content = reply.read(_MAX_BYTES)
        if len(content) < min(int(reply.headers.get("Content-Length", 0)), _MAX_BYTES):
            raise ConnectionError("the answer was cut off")
        return reply.status, reply.headers.get("Retry-After", ""), content
