"""A dataset's repository on the Hugging Face Hub, pinned to one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import (
    HfApi,
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from pipelines.errors import DataError, NoAnswerError, PassingError, ServiceError, first_line
from pipelines.read.repo import sha256_of
from schemas.manifest import InputFile

CONVERTED_REF = "refs/convert/parquet"

# Two attempts and the first start of an embedded Prefect server fit in half a minute.
_TIMEOUT_SECONDS = 6
_OFFLINE = (
    "To work offline, build from a local copy of the repository: --from PATH (FROM= for make)."
)


class HubRepo:
    """Asks the Hub what a revision means now. A cached answer could be an older commit."""

    def __init__(self, repo_id: str, revision: str | None) -> None:
        self._id = repo_id
        with _explained(repo_id, revision):
            info = HfApi().dataset_info(
                repo_id, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS
            )
        if not info.sha:
            raise ServiceError(f"{constants.ENDPOINT} named no commit for {repo_id}. {_OFFLINE}")
        files = info.siblings or []
        self.commit = info.sha
        self.label = f"{repo_id}@{info.sha[:12]}"
        self.sizes = {file.rfilename: file.size or 0 for file in files}
        self._sha256 = {file.rfilename: file.lfs.sha256 for file in files if file.lfs}

    def sha256(self, path: str) -> str | None:
        return self._sha256.get(path)

    def open(self, path: str) -> Path:
        cached = try_to_load_from_cache(self._id, path, repo_type="dataset", revision=self.commit)
        return Path(cached if isinstance(cached, str) else self._download(path))

    def verify(self, file: InputFile) -> None:
        cached = self.open(file.path)
        if file.sha256 and sha256_of(cached) != file.sha256:
            raise DataError(
                f"The download of {file.path} doesn't match the checksum in {self.label}. "
                f"Delete {cached.resolve()} and build again."
            )

    def _download(self, path: str) -> str:
        with _explained(self._id, self.commit):
            # The download starts with this same request, but in an outage retries it for minutes.
            url = hf_hub_url(self._id, path, repo_type="dataset", revision=self.commit)
            get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS)
        try:
            with _explained(self._id, self.commit):
                return hf_hub_download(self._id, path, repo_type="dataset", revision=self.commit)
        except NoAnswerError as error:
            # The client has tried to resume a stalled download several times already.
            raise ServiceError(f"Can't download {path}. {error}") from error


@contextmanager
def _explained(repo_id: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except errors.LocalEntryNotFoundError as error:
        raise _explanation(error.__cause__ or error, repo_id, revision) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, KeyError) as error:
        raise _explanation(error, repo_id, revision) from error


def _explanation(error: BaseException, repo_id: str, revision: str | None) -> Exception:
    hub = f"The Hub ({constants.ENDPOINT})"
    match error:
        case errors.GatedRepoError():
            return ServiceError(
                f"{repo_id} is gated. Accept its terms on the Hub, and set HF_TOKEN to a token of "
                "that account."
            )
        case errors.RepositoryNotFoundError() | errors.DisabledRepoError():
            return ServiceError(
                f"{hub} has no dataset {repo_id}: it is private or was taken down. If it is "
                f"private, set HF_TOKEN. {_OFFLINE}"
            )
        case errors.RevisionNotFoundError():
            return DataError(f"{repo_id} has no revision {revision!r} on the Hub.")
        case errors.OfflineModeIsEnabled():
            return ServiceError(f"HF_HUB_OFFLINE is set, so the Hub can't be asked. {_OFFLINE}")
        case errors.HfHubHTTPError():
            status = error.response.status_code
            kind = PassingError if status in (408, 429) or status >= 500 else ServiceError
            hint = " Check HF_TOKEN." if status in (401, 403) else ""
            return kind(f"{hub} answered {status} for {repo_id}.{hint} {_OFFLINE}")
        case httpx2.TimeoutException():
            return NoAnswerError(f"{hub} did not answer. {_OFFLINE}")
        case httpx2.LocalProtocolError() | UnicodeEncodeError():
            # The library's own message would quote the header, and so the token.
            return ServiceError("HF_TOKEN holds a character that no token has. Copy it again.")
        case httpx2.NetworkError() | httpx2.RemoteProtocolError() | httpx2.ProxyError():
            return PassingError(f"{hub} can't be reached: {first_line(error)}. {_OFFLINE}")
        case OSError(errno=int()):
            return ServiceError(f"Can't download into {constants.HF_HUB_CACHE}: {error.strerror}.")
    return ServiceError(f"{hub} gave no usable answer: {first_line(error)}. {_OFFLINE}")
