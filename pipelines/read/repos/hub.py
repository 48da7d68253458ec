"""Reads a dataset's repository on the Hugging Face Hub, pinned to one commit."""

from pathlib import Path

from huggingface_hub import (
    HfApi,
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from rlprep.pipelines.errors import DataError, NoAnswerError, ServiceError
from rlprep.pipelines.read.repos.hub_faults import TIMEOUT_SECONDS, ErrorWording, explained
from rlprep.pipelines.read.repos.repo import sha256_of
from rlprep.schemas.manifest import InputFile

CONVERTED_REF = "refs/convert/parquet"

_OFFLINE = (
    "To work offline, build from a local copy of the repository: --from PATH (FROM= for make)."
)


class HubRepo:
    """A `Repo` on the Hub. It always asks for the commit, since a cached one could be stale."""

    def __init__(self, repo_id: str, revision: str | None) -> None:
        self._id = repo_id
        absent = f"dataset {repo_id}: it is private or was taken down. If it is private, set"
        self._wording = ErrorWording(repo_id, f"{absent} HF_TOKEN. {_OFFLINE}", _OFFLINE)
        with explained(self._wording, revision):
            info = HfApi().dataset_info(
                repo_id, revision=revision, files_metadata=True, timeout=TIMEOUT_SECONDS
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
        with explained(self._wording, self.commit):
            # The download starts with this same request, but in an outage retries it for minutes.
            url = hf_hub_url(self._id, path, repo_type="dataset", revision=self.commit)
            get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS)
        try:
            with explained(self._wording, self.commit):
                return hf_hub_download(self._id, path, repo_type="dataset", revision=self.commit)
        except NoAnswerError as error:
            # The client has tried to resume a stalled download several times already.
            raise ServiceError(f"Can't download {path}. {error}") from error
