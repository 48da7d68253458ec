"""Computes one digest of everything that a build's result depends on."""

import hashlib
import json
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pydantic import JsonValue

# All of our data code is hashed, because a transform may import any of it. An edit that changes
# no row costs one more scan, which then finds the same version.
_PACKAGES = ("rlprep.schemas", "rlprep.pipelines", "rlprep_verl")
LIBRARIES = (
    *("polars", "polars-hash", "pyarrow", "pandera"),
    *("tokenizers", "jinja2", "pillow", "rapidfuzz", "pint", "python-flint"),
)
"""The libraries whose version can change a row, or whether it is rejected."""


def fingerprint(facts: JsonValue) -> str:
    """A digest of the facts, of our source code, and of the versions of what it calls."""
    text = json.dumps([facts, *_code()], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def _code() -> tuple[dict[str, str], dict[str, str]]:
    """A process keeps running the code that it has loaded, so this is read only once."""
    sources = {
        path.relative_to(folder.parent).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for folder in (Path(import_module(name).__path__[0]) for name in _PACKAGES)
        for path in folder.rglob("[!.]*.py")
    }
    return sources, {name: version(name) for name in LIBRARIES}
