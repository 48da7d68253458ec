"""Reads a dataset card, which is the YAML at the top of a repository's README."""

import posixpath
import re
from dataclasses import dataclass, field

import yaml
from pydantic import BaseModel, JsonValue, ValidationError

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.repos.repo import Repo

_README = "README.md"

Globs = dict[str, list[str]]
"""The glob patterns of each split's files, by split name."""


@dataclass(frozen=True)
class Card:
    license: str | None = None
    configs: dict[str, Globs | str] = field(default_factory=dict)
    """Each config's glob patterns, or else the folder whose file names give its splits."""
    default: str | None = None

    def default_config(self, label: str) -> str:
        if self.default or "default" in self.configs:
            return self.default or "default"
        if len(self.configs) < 2:
            return next(iter(self.configs), "default")
        raise DataError(f"{label} has several configs. Choose one of: {', '.join(self.configs)}.")


class _SplitFiles(BaseModel):
    split: str
    path: str | list[str]


class _Config(BaseModel, coerce_numbers_to_str=True):
    config_name: str = "default"
    default: bool = False
    data_dir: str = ""
    data_files: str | list[str] | list[_SplitFiles] | dict[str, str | list[str]] | None = None

    def files(self) -> Globs | str:
        folder = self.data_dir.strip("/")
        entries = self.data_files
        if not entries:
            return folder
        if isinstance(entries, dict):
            entries = [_SplitFiles(split=split, path=path) for split, path in entries.items()]
        globs: Globs = {}
        for entry in [entries] if isinstance(entries, str) else entries:
            split, paths = ("train", entry) if isinstance(entry, str) else (entry.split, entry.path)
            for path in [paths] if isinstance(paths, str) else paths:
                globs.setdefault(split, []).append(posixpath.normpath(f"./{folder}/{path}"))
        return globs


class _Header(BaseModel):
    license: JsonValue = None
    configs: list[_Config] | None = None


def read_card(repo: Repo) -> Card:
    if _README not in repo.sizes:
        return Card()
    try:
        text = repo.open(_README).read_text(encoding="utf-8-sig", errors="replace")
        block = re.match(r"\s*---[ \t]*\n(.*?\n)---", text, re.DOTALL)
        header = _Header.model_validate((block and yaml.safe_load(block[1])) or {})
    except (OSError, yaml.YAMLError, ValueError) as error:
        raise DataError(
            f"The dataset card of {repo.label} ({_README}) can't be read: {_cause(error)}."
        ) from error
    licenses = header.license if isinstance(header.license, list) else [header.license]
    return Card(
        license=", ".join(str(name) for name in licenses if name) or None,
        configs={config.config_name: config.files() for config in header.configs or []},
        default=next(
            (config.config_name for config in header.configs or [] if config.default), None
        ),
    )


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'][:3])) or 'the header'}: {first['msg']}"
    return first_line(error)
