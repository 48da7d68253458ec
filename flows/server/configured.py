"""Which Prefect server the user has configured, found without importing Prefect where possible.

That import takes seconds, which would slow a direct build. So this module checks whether any
file might name a server, and asks Prefect's own settings only if one might.
"""

import os
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlprep.flows.server.marker import prefect_home
from rlprep.pipelines.errors import UsageError

if TYPE_CHECKING:
    from prefect.settings import Settings


def configured_api_url() -> str | None:
    """The URL from the environment, `.env`, `prefect.toml`, `pyproject.toml` or the profile."""
    if "PREFECT_API_URL" in os.environ:
        return os.environ["PREFECT_API_URL"] or None
    return (_ask_prefect().api.url or None) if _a_file_might_set("PREFECT_API_URL") else None


def configured_password() -> str | None:
    """The `user:password` of the configured server, from the same places as its URL."""
    if (name := "PREFECT_API_AUTH_STRING") in os.environ:
        return os.environ[name] or None
    secret = _ask_prefect().api.auth_string if _a_file_might_set(name) else None
    return secret.get_secret_value() if secret else None


def _a_file_might_set(name: str) -> bool:
    try:
        return (
            _dotenv_might(name)
            or Path("prefect.toml").exists()
            or "prefect" in _read_toml(Path("pyproject.toml")).get("tool", {})
            or _profile_might(name)
        )
    except (OSError, ValueError):
        return True  # Prefect knows which unreadable files to ignore.


def _dotenv_might(name: str) -> bool:
    path = Path(".env")
    if path.is_fifo():  # Secret managers mount a pipe, and reading it can prompt or block.
        return True
    pattern = f"(?i){name}|PREFECT_PROFILE".encode()
    return path.is_file() and bool(re.search(pattern, path.read_bytes()))


def _profile_might(name: str) -> bool:
    if os.environ.get("PREFECT_PROFILE") or os.environ.get("PREFECT_PROFILES_PATH"):
        return True
    document = _read_toml(prefect_home() / "profiles.toml")
    return name in document.get("profiles", {}).get(document.get("active"), {})


def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _ask_prefect() -> "Settings":
    try:
        from prefect.settings import Settings

        return Settings()
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Prefect can't read its settings: {' '.join(str(error).split())}. Fix .env, "
            "prefect.toml, pyproject.toml or the Prefect profile, or build with --direct."
        ) from error
