"""A store in S3 or a service like it."""

import os

from botocore import exceptions as boto

from rlprep.pipelines.errors import (
    NoAnswerError,
    RlprepError,
    ServiceError,
    TransientError,
    UsageError,
    first_line,
)
from rlprep.pipelines.store.remote import RemoteObjects

_ANSWER_SECONDS = 6
# Botocore's timeout starts only once a body is sent, so a stalled upload needs one of ours.
_SLOWEST_BYTES_PER_SECOND = 50_000
# One PUT is whole or absent. A multipart upload that is killed leaves its parts behind.
_SINGLE_PUT_BYTES = 5 << 30
_WRONG_KEYS = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"}
_TRANSIENT = {"SlowDown", "RequestTimeout", "ConditionalRequestConflict", "IncompleteBody"}


class S3Objects(RemoteObjects):
    def __init__(self, url: str) -> None:
        # The retries of botocore, s3fs and ours would multiply into minutes. Ours alone remain.
        super().__init__(
            url,
            skip_instance_cache=True,
            config_kwargs={"retries": {"total_max_attempts": 1}, "read_timeout": 30},
        )
        self._fs.retries = 1
        self._bucket, prefix, _ = self._fs.split_path(url)
        if not self._bucket:
            raise UsageError(f"The store {url} names no bucket. Use s3://BUCKET/PREFIX.")
        # Later on, a missing bucket or a wrong key would look like a missing file.
        listing = {"Bucket": self._bucket, "Prefix": f"{prefix.rstrip('/')}/".lstrip("/")}
        self._request(
            lambda: self._fs.call_s3(
                "list_objects_v2", **listing, MaxKeys=1, timeout=_ANSWER_SECONDS
            ),
            expected=(),
        )

    def _create(self, key: str, data: bytes) -> None:
        timeout = _ANSWER_SECONDS + len(data) // _SLOWEST_BYTES_PER_SECOND
        try:
            self._fs.pipe_file(
                self.url(key), data, mode="create", chunksize=_SINGLE_PUT_BYTES, timeout=timeout
            )
        except OSError as error:
            if _answer(error)[0] == "PreconditionFailed":
                raise FileExistsError(key) from error
            raise

    def _explanation(self, error: Exception) -> RlprepError:
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        store = f"The store {self._url}" + (f" at {endpoint}" if endpoint else "")
        code, status = _answer(error)
        cause = error.__cause__ if isinstance(error.__cause__, boto.BotoCoreError) else error
        keys = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        if code == "NoSuchBucket":
            return ServiceError(f"{store} has no bucket {self._bucket!r}. Create it first.")
        if code in _WRONG_KEYS:
            return ServiceError(f"{store} refused the credentials ({code}). Check {keys}.")
        if status == 403:
            return ServiceError(
                f"{store} denied access. Check {keys}, which must list, read and write there."
            )
        if status == 501:
            return ServiceError(f"{store} does not support conditional writes (If-None-Match).")
        if code in _TRANSIENT or status == 429 or status >= 500:
            return TransientError(f"{store} answered {status} ({code}). Try again later.")
        if isinstance(cause, boto.NoCredentialsError | boto.PartialCredentialsError):
            return ServiceError(f"{store} needs credentials. Set {keys}.")
        if isinstance(cause, TimeoutError | boto.ConnectTimeoutError | boto.ReadTimeoutError):
            return NoAnswerError(f"{store} did not answer. Check AWS_ENDPOINT_URL.")
        if isinstance(cause, boto.SSLError):
            return ServiceError(f"{store} failed the TLS handshake: {first_line(cause)}.")
        if isinstance(
            cause, boto.ConnectionError | boto.HTTPClientError | boto.IncompleteReadError
        ):
            return TransientError(f"{store} can't be reached. Check AWS_ENDPOINT_URL.")
        if type(cause).__module__.startswith("aiohttp"):  # The body of an answer broke off.
            return TransientError(f"{store} dropped the connection.")
        return super()._explanation(error)


def _answer(error: Exception) -> tuple[str, int]:
    """The error code and HTTP status that s3fs has wrapped, if the server answered at all."""
    cause = error.__cause__ or error
    if not isinstance(cause, boto.ClientError):
        return "", 0
    code = cause.response.get("Error", {}).get("Code", "")
    return code, cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
