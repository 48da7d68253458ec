"""Finds the splits of a folder that `save_to_disk` wrote, which `load_dataset` refuses to read."""

import posixpath
import re
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.repos.repo import Repo

_DICT, _STATE = "dataset_dict.json", "state.json"


class _Note(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Splits(_Note):
    splits: list[str]


class _File(_Note):
    filename: str


class _State(_Note):
    files: list[_File] = Field(alias="_data_files")
    split: str | None = Field(default=None, alias="_split")


Note = TypeVar("Note", bound=_Note)


def saved_splits(repo: Repo) -> dict[str, list[str]]:
    """Each split's Arrow files. It is empty for any other kind of repository."""
    if not any(path.endswith(".arrow") for path in repo.sizes):
        return {}
    if _DICT in repo.sizes:
        return {split: _files(repo, split) for split in _read(repo, _DICT, _Splits).splits}
    if _STATE in repo.sizes:
        # A part of a split is noted as `test[:100]`.
        name = re.fullmatch(r"([\w.]+)(?:\[[^]]*\])?", _read(repo, _STATE, _State).split or "")
        return {name[1] if name else "train": _files(repo, "")}
    return {}


def _files(repo: Repo, folder: str) -> list[str]:
    state = _read(repo, posixpath.join(folder, _STATE), _State)
    return [_present(repo, posixpath.join(folder, file.filename)) for file in state.files]


def _read(repo: Repo, path: str, model: type[Note]) -> Note:
    try:
        return model.model_validate_json(repo.open(_present(repo, path)).read_bytes())
    except (OSError, ValueError) as error:
        raise DataError(
            f"{path} in {repo.label} is not as `save_to_disk` writes it. Save the dataset again, "
            "or give 'from' the Arrow files of each split."
        ) from error


def _present(repo: Repo, path: str) -> str:
    if path not in repo.sizes:
        raise DataError(f"{repo.label} lacks {path}, which `save_to_disk` wrote. Copy it again.")
    return path
