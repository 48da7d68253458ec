"""S3 or a service like it, as a store or as the place of an input."""

import asyncio
import io
import os
import socket
import time
from typing import Any

from botocore import exceptions as boto
from botocore.parsers import ResponseParserError
from s3fs import S3FileSystem

from rlprep.pipelines.errors import RlprepError, ServiceError, UsageError, causes, first_line
from rlprep.pipelines.store import connection
from rlprep.pipelines.store.connection import Connection, quoted
from rlprep.pipelines.store.remote import RemoteObjects

_ANSWER_SECONDS = 6
_BLOCK_BYTES = 1 << 17
# One PUT is whole or absent. A multipart upload that is killed leaves its parts behind.
_SINGLE_PUT_BYTES = 5 << 30
_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_WRONG_KEYS = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"}
_CUT_OFF = (boto.IncompleteReadError, boto.ResponseStreamingError, boto.ConnectionClosedError)


class S3Objects(RemoteObjects):
    def __init__(self, url: str) -> None:
        super().__init__(url, S3Connection)
        bucket, prefix, _ = self._fs.split_path(url)
        if not bucket:
            raise UsageError(f"The store {url} names no bucket. Use s3://BUCKET/PREFIX.")
        # Later on, a missing bucket or a wrong key would look like a missing file.
        listing = {"Bucket": bucket, "Prefix": f"{prefix.rstrip('/')}/".lstrip("/")}
        self._request(
            lambda: self._fs.call_s3(
                "list_objects_v2", **listing, MaxKeys=1, timeout=_ANSWER_SECONDS
            ),
            expected=(),
        )

    def _create(self, key: str, data: bytes) -> None:
        try:
            self._fs.pipe_file(self.url(key), data, mode="create", chunksize=_SINGLE_PUT_BYTES)
        except OSError as error:
            if _answer(error)[1] == "PreconditionFailed":
                raise FileExistsError(key) from error
            raise


class S3Connection(Connection):
    def _open(self, url: str) -> tuple[Any, str]:
        if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
            # The user's part is cut here, where its end is known whatever it holds.
            scheme, mark, rest = endpoint.partition("://")
            self.label += f" at {scheme}{mark}{rest.rpartition('@')[2]}"
        config = {
            # The retries of botocore, s3fs and ours would multiply into minutes. Ours alone remain.
            "retries": {"total_max_attempts": 1},
            "read_timeout": connection.STALL_SECONDS,
            "connector_args": {"socket_factory": _socket, "keepalive_timeout": 12},
        }
        system = _System(
            skip_instance_cache=True,
            use_listings_cache=False,
            max_concurrency=1,  # Otherwise a HEAD precedes each read.
            config_kwargs=config,
        )
        system.retries = 1
        return system, system._strip_protocol(url)

    def _explanation(self, error: Exception) -> RlprepError:
        if (answer := _answer(error))[0]:
            return self._refusal(*answer)
        for cause in causes(error):
            if isinstance(cause, boto.NoCredentialsError | boto.PartialCredentialsError):
                return ServiceError(f"{self.label} needs credentials. Set {_KEYS}.")
            if isinstance(cause, boto.SSLError):
                return ServiceError(f"{self.label} failed the TLS handshake: {first_line(cause)}.")
            if isinstance(cause, boto.ConnectTimeoutError | boto.ReadTimeoutError):
                return super()._explanation(TimeoutError())
            if isinstance(cause, (*_CUT_OFF, ResponseParserError)):
                return super()._explanation(EOFError())
            if isinstance(cause, boto.ConnectionError | boto.HTTPClientError):
                return super()._explanation(ConnectionError("check AWS_ENDPOINT_URL"))
        return super()._explanation(error)

    def _refusal(self, status: int, code: str, words: str) -> RlprepError:
        label, said = self.label, quoted(code, words)
        if code == "NoSuchBucket":
            bucket = self.path.partition("/")[0]
            return ServiceError(f"{label} has no bucket {bucket!r}. Create it first.")
        if code in _WRONG_KEYS:
            return ServiceError(f"{label} refused the credentials{said}. Check {_KEYS}.")
        if code == "RequestTimeTooSkewed":
            return ServiceError(f"{label} refused the request{said}. Set this machine's clock.")
        if status == 501:
            return ServiceError(
                f"{label} does not support conditional writes (If-None-Match). It says 501{said}."
            )
        refusal = super()._refusal(status, code, words)
        if status == 403 and type(refusal) is ServiceError:
            return ServiceError(f"{label} denied access{said}. Check {_KEYS}, and their rights.")
        return refusal


class _System(S3FileSystem):  # type: ignore[misc]
    async def _call_s3(self, method: str, *lists: object, **keys: Any) -> Any:
        call = super()._call_s3
        if isinstance(keys.get("Body"), bytes):
            # Botocore's timeout starts only once a body is sent, so a stalled upload needs ours.
            body = keys["Body"] = _Body(keys["Body"])
            sending = asyncio.ensure_future(call(method, *lists, **keys))
            while not sending.done():
                if (left := body.moved_at + connection.STALL_SECONDS - time.monotonic()) <= 0:
                    sending.cancel()
                    raise TimeoutError
                await asyncio.wait([sending], timeout=left)
            return sending.result()
        try:
            return await call(method, *lists, **keys)
        except OSError as error:
            if method != "head_object" or _answer(error)[0] not in (400, 403):
                raise
        # The answer to a HEAD has no body, so only a GET can tell why it was refused.
        (await call("get_object", *lists, **keys))["Body"].close()
        return await call(method, *lists, **keys)


class _Body(io.BytesIO):
    """An upload that notes when the connection last took a block of it."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.moved_at = time.monotonic()

    def read(self, size: int | None = -1) -> bytes:
        self.moved_at = time.monotonic()
        return super().read(size and min(size, _BLOCK_BYTES))


def _socket(address: tuple[Any, ...]) -> socket.socket:
    """The kernel would otherwise queue megabytes, and a slow upload would look like a stall."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _BLOCK_BYTES)
    return made


def _answer(error: Exception) -> tuple[int, str, str]:
    """The status, code and words that s3fs has wrapped, if the server answered at all."""
    for cause in causes(error):
        if isinstance(cause, boto.ClientError):
            said = cause.response.get("Error", {})
            status = cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            code = str(said.get("Code") or "")
            return status, "" if code == str(status) else code, said.get("Message") or ""
    return 0, "", ""
