"""How builds find a running `rlprep serve`: a file in Prefect's folder, which it keeps locked.

The kernel frees the lock when its holder ends, so a file that a crash left behind is ignored.
"""

import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO

from rlprep.pipelines.errors import ServiceError


@dataclass(frozen=True)
class Address:
    api_url: str
    auth: str | None = field(default=None, repr=False)
    browse_url: str | None = None
    store: str | None = field(default=None, repr=False)
    """The identity of the store that the release browser serves."""

    @property
    def ui_url(self) -> str:
        """The base of links. Without `/v2`, they would open the UI that Prefect is retiring."""
        if is_cloud(self.api_url):
            site = self.api_url.rstrip("/").replace("://api.", "://app.", 1)
            return site.replace("/api/accounts/", "/account/").replace(
                "/workspaces/", "/workspace/"
            )
        return f"{self.api_url.rstrip('/').removesuffix('/api')}/v2"


def is_cloud(api_url: str) -> bool:
    """Whether the URL is Prefect Cloud's, by its host or by the path of a workspace."""
    return bool(re.search(r"://api\.prefect\.cloud\b|/accounts/[^/]+/workspaces/", api_url))


def prefect_home() -> Path:
    return Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser().absolute()


def served_address() -> Address | None:
    try:
        with _path().open(encoding="utf-8") as file:
            return None if _lock(file, fcntl.LOCK_SH) else Address(**json.load(file))
    except (OSError, ValueError, TypeError):  # There is no service, or it is not ready.
        return None


@contextmanager
def claim() -> Iterator[Callable[[Address | None], None]]:
    """Lock the file for this service. Yields a function that writes its address, or clears it."""
    try:
        prefect_home().mkdir(parents=True, exist_ok=True)
        descriptor = os.open(_path(), os.O_RDWR | os.O_CREAT, 0o600)  # It may hold a password.
    except OSError as error:
        raise ServiceError(
            f"Can't write {_path()}: {error.strerror}. Choose another PREFECT_HOME."
        ) from error
    with os.fdopen(descriptor, "r+", encoding="utf-8") as file:

        def publish(address: Address | None) -> None:
            file.seek(0)
            file.truncate()
            file.write(json.dumps(asdict(address)) if address else "")
            file.flush()

        for _ in range(10):  # A build holds the lock for a moment, to see that it is free.
            if _lock(file, fcntl.LOCK_EX):
                break
            time.sleep(0.02)
        else:
            where = f" on {other.api_url}" if (other := served_address()) else ""
            raise ServiceError(
                f"`rlprep serve` is running already{where}. Stop it, or give this one another "
                "PREFECT_HOME and --port."
            )
        publish(None)
        try:
            yield publish
        finally:
            publish(None)


def _path() -> Path:
    return prefect_home() / "rlprep-serve.json"


def _lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
