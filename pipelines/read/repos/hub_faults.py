"""Turns a failed request to the Hugging Face Hub into an error that tells the user what to do."""

import errno
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
from huggingface_hub import constants, errors

from rlprep.pipelines.errors import (
    DataError,
    NoAnswerError,
    ServiceError,
    TransientError,
    first_line,
)
from rlprep.pipelines.read.repos.hub_quiet import XET_TIMEOUT_SECONDS, quietly

# Two attempts and the first start of an embedded Prefect server fit in half a minute.
TIMEOUT_SECONDS = 6

RAISE_THE_LIMIT = "Set HF_TOKEN, if you haven't: an account has a higher limit."


class BusyError(Exception):
    """A 408, a 429 or a 5xx, as a type that the client doesn't catch and retry."""

    def __init__(self, response: httpx2.Response) -> None:
        super().__init__(response.status_code)
        self.response = response


_FAULTS = (BusyError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, KeyError, TypeError)
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_CLOSED = "client has been closed"  # The client closes its session when any thread can't connect.


@dataclass(frozen=True)
class ErrorWording:
    """The phrases with which error messages describe the dataset or model that was requested."""

    name: str
    absent: str
    """The rest of the sentence that begins `The Hub has no`."""
    offline: str
    """Advice on how to work without the Hub."""


@contextmanager
def explained(wording: ErrorWording, revision: str | None) -> Iterator[None]:
    started = time.monotonic()
    try:
        with quietly():
            yield
    except errors.LocalEntryNotFoundError as error:
        raise _explanation(error.__cause__ or error, wording, revision) from error
    except (*_FAULTS, RuntimeError) as error:
        if _is_from_xet(error):
            raise _xet_explanation(error, wording, time.monotonic() - started) from error
        raise _explanation(error, wording, revision) from error


def _is_from_xet(error: Exception) -> bool:
    """Xet's client raises Python's own errors, with no `errno`."""
    if isinstance(error, RuntimeError):
        return _CLOSED not in str(error)
    is_plain = type(error) in (ConnectionError, TimeoutError) or type(error).__module__ == "hf_xet"
    return is_plain and not getattr(error, "errno", None)


def _xet_explanation(error: Exception, wording: ErrorWording, seconds: float) -> Exception:
    """Even a 403 is retried, since it can mean that a signed URL has expired."""
    cause = first_line(error).rpartition(" error: ")[2]
    if (code := re.search(r"os error (\d+)", cause)) and int(code[1]) in _DISK_FAULTS:
        return _explanation(OSError(int(code[1]), os.strerror(int(code[1]))), wording, None)
    hint = f" {RAISE_THE_LIMIT}" if "(429 " in cause else ""
    hint += " Check HF_TOKEN." if re.search(r"\(40[13] ", cause) else ""
    # Xet words a timeout as it does a lost connection, so only the time tells them apart.
    is_silent = seconds >= XET_TIMEOUT_SECONDS and "HTTP status" not in cause
    return (NoAnswerError if is_silent else TransientError)(
        f"The download of {wording.name} through Xet failed: {cause}.{hint} Xet uses other hosts "
        "than the Hub's, which a firewall or a proxy may block. Set HF_HUB_DISABLE_XET=1 to "
        f"download without it. {wording.offline}"
    )


def _explanation(error: BaseException, wording: ErrorWording, revision: str | None) -> Exception:
    hub, name, offline = f"The Hub ({constants.ENDPOINT})", wording.name, wording.offline
    subject = name.replace("the ", "The ", 1)
    match error:
        case errors.GatedRepoError():
            return ServiceError(
                f"{subject} is gated. Accept its terms on the Hub, and set HF_TOKEN to a token of "
                "that account."
            )
        case errors.RepositoryNotFoundError() | errors.DisabledRepoError():
            return ServiceError(f"{hub} has no {wording.absent}")
        case errors.RevisionNotFoundError():
            return DataError(f"{subject} has no revision {revision!r} on the Hub.")
        case errors.OfflineModeIsEnabled():
            return ServiceError(f"HF_HUB_OFFLINE is set, so the Hub can't be asked. {offline}")
        case errors.HfHubHTTPError() | BusyError():
            status = error.response.status_code
            kind = TransientError if status in (408, 429) or status >= 500 else ServiceError
            hint = " Check HF_TOKEN." if status in (401, 403) else ""
            hint += f" That is its rate limit. {RAISE_THE_LIMIT}" if status == 429 else ""
            return kind(f"{hub} answered {status} for {name}.{hint} {offline}")
        case httpx2.TimeoutException():
            return NoAnswerError(f"{hub} did not answer for {name}. {offline}")
        case httpx2.LocalProtocolError() | UnicodeEncodeError():
            # The library's own message would quote the header, and so the token.
            return ServiceError("HF_TOKEN holds a character that no token has. Copy it again.")
        case (
            httpx2.NetworkError()
            | httpx2.RemoteProtocolError()
            | httpx2.ProxyError()
            | RuntimeError()
        ):
            return TransientError(f"{hub} can't be reached: {first_line(error)}. {offline}")
        case OSError(errno=int()):
            return ServiceError(f"Can't download into {constants.HF_HUB_CACHE}: {error.strerror}.")
    return ServiceError(f"{hub} gave no usable answer for {name}: {first_line(error)}. {offline}")
