"""Real S3 servers: MinIO honours conditional writes, and rclone silently ignores them."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pytest

from tests.support.parts import tool
from tests.support.ports import LOOPBACK, free_port
from tests.support.processes import server

if TYPE_CHECKING:
    from s3fs import S3FileSystem

# Not the dummy keys that every test has, so that those serve as wrong credentials.
KEY, SECRET = "rlprep-key", "rlprep-secret"


@dataclass(frozen=True)
class ObjectStore:
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def env(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }

    @cached_property
    def fs(self) -> "S3FileSystem":
        from s3fs import S3FileSystem  # slow to import, and most runs never need it

        return S3FileSystem(key=KEY, secret=SECRET, endpoint_url=self.url, use_listings_cache=False)

    def bucket(self) -> str:
        """Create an empty bucket, and return its URL."""
        name = f"test-{uuid.uuid4().hex[:12]}"
        self.fs.call_s3("create_bucket", Bucket=name)
        return f"s3://{name}"


@pytest.fixture(scope="session")
def minio(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ObjectStore]:
    port, folder = free_port(), tmp_path_factory.mktemp("minio")
    command = [tool("services") / "bin" / "minio", "server", "data"]
    flags = ["--address", f"{LOOPBACK}:{port}", "--certs-dir", "certs"]
    env = {
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_UPDATE": "off",
    }
    with server([*command, *flags], port, folder, env):
        yield ObjectStore(port)


@pytest.fixture(scope="session")
def rclone(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ObjectStore]:
    port, folder = free_port(), tmp_path_factory.mktemp("rclone")
    (folder / "data").mkdir()
    command = [tool("services") / "bin" / "rclone", "serve", "s3", "data"]
    flags = ["--addr", f"{LOOPBACK}:{port}", "--auth-key", f"{KEY},{SECRET}"]
    env = {"RCLONE_CONFIG": str(folder / "rclone.conf")}
    with server([*command, *flags], port, folder, env):
        yield ObjectStore(port)
