"""The settings that keep tests and benchmarks on this machine, and away from the user's own."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.support.ports import closed_url

_USER_PREFIXES = (
    "AWS_",
    "FSSPEC_",
    "HF_",
    "HUGGINGFACE_",
    "HUGGING_FACE_",
    "MINIO_",
    "MLFLOW_",
    "PREFECT_",
    "RAY_",
    "RCLONE_",
    "RLPREP_",
)
# These would change what a command prints, or reach a `make` that a test runs.
_TERMINAL_NAMES = {"COLUMNS", "FORCE_COLOR", "LINES", "NO_COLOR", "TTY_COMPATIBLE"}
_MAKE_NAMES = {"ARGS", "DATASET", "DIRECT", "FROM", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "STORE"}

_SETTINGS = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_DISABLE_XET": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # On macOS, Python falls back to the system's proxy when the environment names none.
    "NO_PROXY": "*",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


@contextmanager
def loopback_only() -> Iterator[None]:
    """Confine this process and its children. Enter it before importing any client library."""
    with tempfile.TemporaryDirectory(prefix="rlprep-") as folder, closed_url() as nowhere:
        home = Path(folder)
        # Prefect warns if it has to create this and another process is faster.
        (home / "prefect").mkdir()
        inherited = {name: value for name, value in os.environ.items() if not _is_users(name)}
        private = {
            "AWS_CONFIG_FILE": str(home / "aws-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(home / "aws-credentials"),
            "FSSPEC_CONFIG_DIR": str(home / "fsspec"),
            "HF_HOME": str(home / "huggingface"),
            "PREFECT_HOME": str(home / "prefect"),
            "AWS_ENDPOINT_URL": nowhere,
            "HF_ENDPOINT": nowhere,
        }
        with patch.dict(os.environ, inherited | _SETTINGS | private, clear=True):
            yield


def _is_users(name: str) -> bool:
    return (
        name.startswith(_USER_PREFIXES)
        or name.lower().endswith("_proxy")
        or name in _TERMINAL_NAMES | _MAKE_NAMES
    )
