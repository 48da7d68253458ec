"""Reads a repository on the Hugging Face Hub, pinned to one commit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx2
from huggingface_hub import (
    HfApi,
    RepoFile,
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    hf_raise_for_status,
    try_to_load_from_cache,
)
from huggingface_hub.errors import LocalEntryNotFoundError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from rlprep.pipelines.errors import DataError, NoAnswerError, ServiceError
from rlprep.pipelines.read.repos.hub_faults import TIMEOUT_SECONDS, ErrorWording
from rlprep.pipelines.read.repos.hub_requests import ask
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.schemas.manifest import InputFile

CONVERTED_REF = "refs/convert/parquet"

PAGE_TIMEOUT_SECONDS = 25
"""The longest silence within one page of a listing. The listing as a whole has no deadline."""

_OFFLINE = (
    "To work offline, build from a local copy of the repository: --from PATH (FROM= for make)."
)


class HubRepo:
    """A `Repo` on the Hub. It always asks for the commit, since a cached one could be stale."""

    def __init__(
        self, repo_id: str, revision: str | None, model: ErrorWording | None = None
    ) -> None:
        """The repository is a dataset's, unless `model` gives the wording for a model's."""
        absent = f"dataset {repo_id}: it is private or was taken down. If it is private, set"
        wording = model or ErrorWording(repo_id, f"{absent} HF_TOKEN. {_OFFLINE}", _OFFLINE)
        self._id, self._type, self._wording = repo_id, "model" if model else "dataset", wording
        info = HfApi().model_info if model else HfApi().dataset_info
        pin = partial(info, repo_id, revision=revision, expand=["sha"], timeout=TIMEOUT_SECONDS)
        if not (commit := ask(lambda: pin().sha, wording, revision)):
            raise ServiceError(
                f"{constants.ENDPOINT} named no commit for {repo_id}. {wording.offline}"
            )
        self.commit = commit
        self.label = f"{repo_id}@{commit[:12]}"
        files = sorted(self._files(), key=lambda file: file.path)
        self.sizes = {file.path: file.size or 0 for file in files}
        self._sha256 = {file.path: file.lfs.sha256 for file in files if file.lfs}

    def sha256(self, path: str) -> str | None:
        return self._sha256.get(path)

    def open(self, path: str) -> Path:
        cached = try_to_load_from_cache(self._id, path, repo_type=self._type, revision=self.commit)
        return Path(cached if isinstance(cached, str) else self._download(path))

    def verify(self, file: InputFile) -> None:
        cached = self.open(file.path)
        if file.sha256 and sha256_of(cached) != file.sha256:
            raise DataError(
                f"The download of {file.path} doesn't match the checksum in {self.label}. "
                f"Delete {cached.resolve()} and build again."
            )

    def _files(self) -> Iterator[RepoFile]:
        """The pages of `list_repo_tree`, which takes no timeout and can't repeat a single page."""
        route = f"{constants.ENDPOINT}/api/{self._type}s/{self._id}/tree/{self.commit}"
        url: str | None = f"{route}?recursive=true&expand=false"
        seen = set()
        while url:
            if url in seen:
                raise ServiceError(
                    f"The list of the files of {self.label} never ends. Check HF_ENDPOINT."
                )
            seen.add(url)
            files, url = ask(partial(_page, url), self._wording, self.commit)
            yield from files

    def _download(self, path: str) -> str:
        # The download starts with this same request, but in an outage retries it for minutes.
        url = hf_hub_url(self._id, path, repo_type=self._type, revision=self.commit)
        ask(partial(get_hf_file_metadata, url, timeout=TIMEOUT_SECONDS), self._wording, self.commit)
        try:
            return ask(
                lambda: hf_hub_download(self._id, path, repo_type=self._type, revision=self.commit),
                self._wording,
                self.commit,
            )
        except NoAnswerError as error:
            if not isinstance(error.__cause__, httpx2.TimeoutException | LocalEntryNotFoundError):
                raise
            # The client has tried to resume a stalled download several times already.
            raise ServiceError(f"Can't download {path}. {error}") from error


def _page(url: str) -> tuple[list[RepoFile], str | None]:
    """The files on one page of a listing, and the URL of the next page."""
    response = get_session().get(url, headers=build_hf_headers(), timeout=PAGE_TIMEOUT_SECONDS)
    hf_raise_for_status(response)
    if not isinstance(entries := response.json(), list):
        raise ValueError("a page of its files is not a list")
    files = [RepoFile(**each) for each in entries if each["type"] == "file"]  # type: ignore[no-untyped-call]
    following = response.links.get("next", {}).get("url")
    return files, following and str(response.url.join(following))
