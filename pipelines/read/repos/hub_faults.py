"""Turns a failed request to the Hugging Face Hub into an error that tells the user what to do."""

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
from rlprep.pipelines.read.repos.hub_quiet import quietly

# Two attempts and the first start of an embedded Prefect server fit in half a minute.
TIMEOUT_SECONDS = 6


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
    try:
        with quietly():
            yield
    except errors.LocalEntryNotFoundError as error:
        raise _explanation(error.__cause__ or error, wording, revision) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, KeyError) as error:
        raise _explanation(error, wording, revision) from error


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
        case errors.HfHubHTTPError():
            status = error.response.status_code
            kind = TransientError if status in (408, 429) or status >= 500 else ServiceError
            hint = " Check HF_TOKEN." if status in (401, 403) else ""
            return kind(f"{hub} answered {status} for {name}.{hint} {offline}")
        case httpx2.TimeoutException():
            return NoAnswerError(f"{hub} did not answer for {name}. {offline}")
        case httpx2.LocalProtocolError() | UnicodeEncodeError():
            # The library's own message would quote the header, and so the token.
            return ServiceError("HF_TOKEN holds a character that no token has. Copy it again.")
        case httpx2.NetworkError() | httpx2.RemoteProtocolError() | httpx2.ProxyError():
            return TransientError(f"{hub} can't be reached: {first_line(error)}. {offline}")
        case OSError(errno=int()):
            return ServiceError(f"Can't download into {constants.HF_HUB_CACHE}: {error.strerror}.")
    return ServiceError(f"{hub} gave no usable answer for {name}: {first_line(error)}. {offline}")
