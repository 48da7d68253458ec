"""Writing new files without overwriting any."""

from collections.abc import Mapping
from pathlib import Path

from rlprep.pipelines.errors import UsageError


def save_new(files: Mapping[Path, str]) -> None:
    """If one of them exists, none is written."""
    for path in files:
        if path.exists() or path.is_symlink():
            raise UsageError(f"{path} exists, and was left as it is. Choose another --output.")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise UsageError(f"Can't write {path}: {error.strerror}.") from error
