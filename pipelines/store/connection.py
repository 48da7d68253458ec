"""Requests to a remote file system, for a store or an input. Each is bounded and explained."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import aiohttp
import fsspec

from rlprep.pipelines.errors import (
    NoAnswerError,
    RlprepError,
    ServiceError,
    TransientError,
    UsageError,
    causes,
    excerpt,
    first_line,
    redacted_cause,
)
from rlprep.pipelines.runner import Result, with_retries

STALL_SECONDS = 15.0
"""A request is dropped after this long without progress. One that moves may take any time."""

_PASSING_CODE = re.compile(
    "Throttl|SlowDown|TooManyRequests|RequestLimit|Timeout|Internal|Unavailable"
    "|ConditionalRequestConflict|OperationAborted|IncompleteBody"
)


class Connection:
    def __init__(self, url: str, label: str) -> None:
        """`label` is the subject of each error's sentence."""
        self.label = label
        self._silent_since: float | None = None
        self._given_up_until = 0.0
        try:
            self.system, self.path = self._open(url)
        except (ImportError, ValueError) as error:
            raise UsageError(f"{label} can't be opened: {first_line(error)}.") from error
        except Exception as error:  # Some file systems connect at once.
            raise self._explanation(error) from error
        if self.system.async_impl:
            # A glob would otherwise skip, in silence, each folder that the server fails to list.
            self.system._walk = partial(type(self.system)._walk, self.system, on_error=_unless_gone)

    def _open(self, url: str) -> tuple[Any, str]:
        limits = aiohttp.ClientTimeout(sock_connect=STALL_SECONDS, sock_read=STALL_SECONDS)
        client = {"timeout": limits, "raise_for_status": _raise_with_words}
        options = {"client_kwargs": client} if url.startswith("http") else {}
        # Another writer may add a file at any time, so no listing is cached.
        system, path = fsspec.url_to_fs(url, use_listings_cache=False, **options)
        return system, path

    def request(
        self,
        send: Callable[[], Result],
        expected: tuple[type[Exception], ...] = (FileNotFoundError,),
    ) -> Result | None:
        """Send one request, with retries. An expected error gives None; others are explained."""

        def explained() -> Result | None:
            if time.monotonic() < self._given_up_until:
                raise self._explanation(TimeoutError())
            try:
                result = send()
            except RlprepError:
                raise
            except Exception as error:  # Each file system has its own exceptions.
                # Over HTTP, fsspec reports any failure to find a file's size as a missing file.
                if isinstance(error, expected) and not _cause(error, aiohttp.ClientError):
                    self._silent_since = None
                    return None
                fault, cause = self._explanation(error), redacted_cause(error)
            else:
                self._silent_since = None
                return result
            if isinstance(fault, NoAnswerError):
                self._note_silence()
            raise fault from cause

        return with_retries(explained)

    def _note_silence(self) -> None:
        """After two stalls in a row, fail at once for a while, or each queued request waits too."""
        now = time.monotonic()
        if self._silent_since is None or now - self._silent_since > 4 * STALL_SECONDS:
            self._silent_since = now
        elif now - self._silent_since >= STALL_SECONDS:
            self._given_up_until = now + STALL_SECONDS

    def _explanation(self, error: Exception) -> RlprepError:
        if answer := _cause(error, aiohttp.ClientResponseError):
            code, _, words = answer.message.partition(": ")
            return self._refusal(answer.status, code, words)
        if _cause(error, TimeoutError):
            return NoAnswerError(f"{self.label} did not answer in time. Check the server.")
        if _cause(error, aiohttp.ClientPayloadError, aiohttp.ServerDisconnectedError, EOFError):
            return TransientError(f"{self.label} failed: the transfer was cut off. Try again.")
        if tls := _cause(error, aiohttp.ClientSSLError):
            return ServiceError(f"{self.label} failed the TLS handshake: {first_line(tls)}.")
        if lost := _cause(error, ConnectionError, aiohttp.ClientConnectionError):
            return TransientError(f"{self.label} can't be reached: {first_line(lost)}.")
        return ServiceError(f"{self.label} failed: {first_line(error)}.")

    def _refusal(self, status: int, code: str, words: str) -> RlprepError:
        answered = f"{self.label} answered {status}{quoted(code, words)}."
        if status in (408, 429) or status >= 500 or _PASSING_CODE.search(code):
            return TransientError(f"{answered} Try again later.")
        return ServiceError(f"{answered} Check the URL and your access.")


def quoted(code: str, words: str) -> str:
    """The server's own code and words, as they follow a sentence of ours."""
    words = excerpt(words, 600).rstrip(".")
    return (f" ({code})" if code else "") + (f": {words}" if words else "")


def _cause(error: BaseException, *kinds: type[BaseException]) -> Any:
    return next((each for each in causes(error) if isinstance(each, kinds)), None)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


async def _raise_with_words(response: aiohttp.ClientResponse) -> None:
    """A bucket that is read over HTTP explains itself in XML. fsspec handles 404 and 416."""
    if not response.ok and response.status not in (404, 416):
        body = (await response.content.read(4096)).decode(errors="replace")
        said = re.search(r"<Code>(.*?)</Code>\s*<Message>(.*?)</Message>", body, re.DOTALL)
        response.reason = ": ".join(said.groups()) if said else response.reason
        response.raise_for_status()
