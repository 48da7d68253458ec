"""Telling a webhook of a failure. Its URL is a secret, so nothing here quotes or logs it."""

import html
import json
import os
import re
import time
from dataclasses import asdict, dataclass
from http.client import HTTPException
from typing import Literal
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from rlprep.pipelines.errors import UsageError

VARIABLE = "RLPREP_WEBHOOK"
RETRY_DELAYS = (0.5, 2.0)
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
    """urllib would follow one with a GET, and lose the notice without a word."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def checked(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
        raise UsageError("The webhook must be an http:// or https:// URL, with no user:password@.")
    return url


def send(notice: Notice) -> str | None:
    """Post to the webhook, if one is set. Gives what went wrong, and never raises."""
    if not (url := os.environ.get(VARIABLE)):
        return None
    for delay in (*RETRY_DELAYS, None):
        try:
            request = Request(checked(url), notice.to_bytes(), {"Content-Type": "application/json"})
            # Not httpx, which logs each request's URL.
            build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
            return None
        except HTTPError as error:
            error.close()
            fault, may_pass = f"it answered {error.code}", error.code == 429 or error.code >= 500
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            fault, may_pass = f"it can't be reached ({type(cause).__name__})", True
        except (UsageError, ValueError):
            fault, may_pass = f"{VARIABLE} is no usable URL", False
        if delay is None or not may_pass:
            break
        time.sleep(delay)
    return f"The webhook was not told: {fault}."
