"""A model's small files from the Hugging Face Hub, all of one commit."""

import re
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, constants, errors, hf_hub_download

from pipelines.errors import DataError, NoAnswerError, PassingError, ServiceError, first_line

_TIMEOUT_SECONDS = 6
_OFFLINE = "To work offline, give --tokenizer a folder."


def fetch(
    model: str, revision: str | None, wanted: re.Pattern[str]
) -> tuple[str, dict[str, bytes]]:
    """The commit that the revision means now, and its files. The cache could name an older one."""
    try:
        info = HfApi().model_info(model, revision=revision, timeout=_TIMEOUT_SECONDS)
        if not info.sha:
            raise ServiceError(f"{constants.ENDPOINT} named no commit for {model}. {_OFFLINE}")
        return info.sha, {
            path: Path(hf_hub_download(model, path, revision=info.sha)).read_bytes()
            for path in sorted(file.rfilename for file in info.siblings or ())
            if wanted.fullmatch(path)
        }
    except errors.LocalEntryNotFoundError as error:
        raise _explanation(error.__cause__ or error, model, revision) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, KeyError) as error:
        raise _explanation(error, model, revision) from error


def _explanation(error: BaseException, model: str, revision: str | None) -> Exception:
    hub = f"The Hub ({constants.ENDPOINT})"
    match error:
        case errors.GatedRepoError():
            return ServiceError(
                f"The tokenizer {model} is gated. Accept its terms on the Hub, and set HF_TOKEN to "
                "a token of that account."
            )
        case errors.RepositoryNotFoundError() | errors.DisabledRepoError():
            return ServiceError(
                f"{hub} has no model {model}, and there is no such folder. Check --tokenizer. If "
                "the model is private, set HF_TOKEN."
            )
        case errors.RevisionNotFoundError():
            return DataError(f"The tokenizer {model} has no revision {revision!r} on the Hub.")
        case errors.HfHubHTTPError():
            status = error.response.status_code
            kind = PassingError if status in (408, 429) or status >= 500 else ServiceError
            return kind(f"{hub} answered {status} for the tokenizer {model}. {_OFFLINE}")
        case httpx2.TimeoutException():
            return NoAnswerError(f"{hub} did not answer for the tokenizer {model}. {_OFFLINE}")
        case httpx2.LocalProtocolError() | UnicodeEncodeError():
            # The library's own message would quote the header, and so the token.
            return ServiceError("HF_TOKEN holds a character that no token has. Copy it again.")
    kind = PassingError if isinstance(error, httpx2.TransportError) else ServiceError
    return kind(f"Can't get the tokenizer {model}: {first_line(error)}. {_OFFLINE}")
