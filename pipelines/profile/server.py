"""Asking an OpenAI-compatible server for responses, and telling its failures apart."""

import asyncio
import json
import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from rlprep.pipelines import runner
from rlprep.pipelines.errors import (
    NoAnswerError,
    ServiceError,
    TransientError,
    UsageError,
    excerpt,
    first_line,
)
from rlprep.pipelines.profile.chat import response_text
from rlprep.schemas.profile import KEY, ProfileOptions

# Servers fill in defaults of their own, or the model's, so each setting is sent even when off.
_STANDARD = {"presence_penalty": 0.0, "frequency_penalty": 0.0}
_EXTENSIONS = {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
_OVERLONG = re.compile(
    r"context[ _](?:length|size|window)|maximum model length|(?:prompt|input) is too long", re.I
)
_ABORTED = ("abort", "aborted", "error", "server_interrupted")
_MAX_WAIT_SECONDS = 60


class RefusedError(ServiceError):
    """The server works, but not for this request."""


class OverlongError(RefusedError):
    """The prompt, or the prompt and `max_tokens`, exceed the model's context."""


class UnreachableError(TransientError):
    """No connection could be made, which is no fault of a row."""


class BusyError(TransientError):
    """The server asks for patience."""

    seconds = 0


def sampling_settings(options: ProfileOptions) -> dict[str, Any]:
    chosen = options.model_dump(include={"model", "max_tokens", "temperature", "top_p", "top_k"})
    template = options.template_options
    return (
        _STANDARD | _EXTENSIONS | chosen | ({"chat_template_kwargs": template} if template else {})
    )


class Server:
    """It learns what the server refuses, and leaves that out of later requests."""

    def __init__(self, options: ProfileOptions) -> None:
        self._key = os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise UsageError(f"${KEY} must be printable ASCII without spaces. Set it again.")
        self._options, self._settings = options, sampling_settings(options)
        self._largest_n, self._answers = options.samples, 0
        self.dropped: set[str] = set()
        self.is_stopping = False

    def connect(self) -> aiohttp.ClientSession:
        url = urlsplit(self._options.endpoint)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=self._options.timeout, sock_connect=30),
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            proxy=None if proxy_bypass(url.netloc) else getproxies().get(url.scheme),
        )
        return self._session

    async def ask(self, request: dict[str, Any], wanted: int) -> list[tuple[str, str]]:
        """From one to `wanted` responses, each with its finish reason."""
        n = first_n = min(wanted, self._largest_n)
        dropped = set(self.dropped)
        while True:
            settings = {k: v for k, v in self._settings.items() if k not in dropped}
            try:
                responses = await self._with_retries(settings | request | {"n": n})
            except OverlongError:
                raise
            except RefusedError as error:
                off = {key for key, value in _EXTENSIONS.items() if settings.get(key) == value}
                if n > 1:  # Servers word their limit on `n` in many ways.
                    n //= 2
                elif unknown := {key for key in off if key in str(error)}:
                    n, dropped = first_n, dropped | unknown
                else:
                    raise
            else:
                self.dropped |= dropped
                if n < first_n:
                    self._largest_n = n
                return responses[:wanted]

    async def _with_retries(self, body: dict[str, Any]) -> list[tuple[str, str]]:
        attempts = 0
        while True:
            answers = self._answers
            try:
                return await self._post(body)
            except TransientError as error:
                if self.is_stopping or not runner.worth_retrying(error, attempts + 1):
                    raise
                asked = error.seconds if isinstance(error, BusyError) else 0
                await asyncio.sleep(max(runner.RETRY_DELAYS[attempts], asked))
                # A server that is busy with our other requests is not failing.
                attempts += not (isinstance(error, BusyError) and self._answers > answers)

    async def _post(self, body: dict[str, Any]) -> list[tuple[str, str]]:
        url = f"{self._options.endpoint}/chat/completions"
        try:
            async with self._session.post(url, json=body, allow_redirects=False) as reply:
                content = await reply.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise UnreachableError(f"Can't reach {url}: {first_line(error)}.") from None
        except TimeoutError:
            raise NoAnswerError("No answer came within --timeout.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise TransientError(f"The connection failed: {type(error).__name__}.") from None
        if reply.status == 200:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                responses = [
                    (response_text(choice["message"]), str(choice.get("finish_reason") or "stop"))
                    for choice in json.loads(content)["choices"]
                    if choice.get("finish_reason") not in _ABORTED
                ]
                if responses:
                    self._answers += 1
                    return responses
        raise self._failure(reply, content.decode(errors="replace"))

    def _failure(self, reply: aiohttp.ClientResponse, text: str) -> ServiceError:
        if (status := reply.status) in (401, 403):  # The body may quote a part of the key.
            return ServiceError(f"The server answered {status}. Set its key in ${KEY}.")
        for form in (self._key, json.dumps(self._key)[1:-1], self._key.replace("/", "\\/")):
            text = text.replace(form, "***") if form else text
        said = f"The server answered {status}: {excerpt(text, 400) or 'nothing'}."
        if status in (429, 503):
            busy = BusyError(said)
            if re.fullmatch(r"[0-9]{1,9}", wait := reply.headers.get("Retry-After", "")):
                busy.seconds = min(int(wait), _MAX_WAIT_SECONDS)
            return busy
        if status in (400, 413, 422) and _OVERLONG.search(text):
            return OverlongError(said)
        if status in (200, 408, 409) or status >= 500:
            return TransientError(said)
        if "tokens is too large" in text:
            return ServiceError(f"{said} Lower --max-tokens.")
        if status in (400, 413, 422):
            return RefusedError(said)
        return ServiceError(f"{said} Check --model, and that --endpoint ends in /v1.")
