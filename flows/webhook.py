"""Posts failures to a webhook. Its URL is a secret, so nothing here quotes or logs it."""

import html
import json
import os
import re
from dataclasses import asdict, dataclass
from http.client import HTTPException
from typing import Literal
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from rlprep.pipelines.errors import NoAnswerError, ServiceError, TransientError, UsageError
from rlprep.pipelines.runner import with_retries

VARIABLE = "RLPREP_WEBHOOK"
_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Notice:
    event: Literal["failed", "crashed", "broken"]
    name: str
    message: str
    url: str | None = None

    def to_bytes(self) -> bytes:
        # Chat services show `text`, and would obey a `<!channel>` in a quoted row.
        lines = (f"rlprep: {self.name} ({self.event})", self.message, self.url)
        text = html.escape("\n".join(filter(None, lines)), quote=False)
        return json.dumps({"text": text, **asdict(self)}).encode()


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow a redirect with a GET, and silently lose the notice."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def checked(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
        raise UsageError("The webhook must be an http:// or https:// URL, with no user:password@.")
    return url


def send(notice: Notice) -> str | None:
    """Post to the webhook, if one is set. Returns what went wrong, and never raises."""
    try:
        if url := os.environ.get(VARIABLE):
            with_retries(lambda: _post(url, notice))
    except ServiceError as error:
        return f"The webhook was not told: {error}."
    return None


def _post(url: str, notice: Notice) -> None:
    try:
        request = Request(checked(url), notice.to_bytes(), {"Content-Type": "application/json"})
        # This uses urllib because httpx logs each request's URL.
        build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
    except HTTPError as error:
        error.close()
        kind = TransientError if error.code == 429 or error.code >= 500 else ServiceError
        raise kind(f"it answered {error.code}") from None
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        kind = NoAnswerError if isinstance(cause, TimeoutError) else TransientError
        raise kind(f"it can't be reached ({type(cause).__name__})") from None
    except (UsageError, ValueError):
        raise ServiceError(f"{VARIABLE} is no usable URL") from None
