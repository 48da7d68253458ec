"""Finds the exact commit and files of the input that a recipe names."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rlprep.pipelines.dataset.define import hub_id
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES
from rlprep.pipelines.read.repos.card import Card, read_card
from rlprep.pipelines.read.repos.files import Files, local_path
from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.layout import (
    USUAL_SPLITS,
    data_files,
    layout_warnings,
    split_files,
)
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.source import Source
from rlprep.pipelines.sources import sample_folder
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Input
from rlprep.schemas.names import split_name


@dataclass(frozen=True)
class InputListing:
    """The data files that an input has for each split."""

    repo: Repo
    input: Input
    """Its `files` are still empty, because only those that the build needs are hashed."""
    files: dict[str, list[str]]
    warnings: tuple[str, ...] = ()


def find_files(source: Source, data: DatasetSpec, scratch: Path) -> InputListing:
    repo_id = hub_id(data)
    folder = sample_folder(source) if data.sample else None if repo_id else _folder(data)
    if data.from_ and not (repo_id or folder):
        files = Files(data.from_, scratch, source.splits)
        config = data.config or source.config or "default"
        pinned = Input(
            dataset=source.repo, config=config, kind="local", location=files.label, files=()
        )
        return InputListing(files, pinned, files.by_split)

    repo: Repo
    if folder:
        repo = Folder(folder)
        card = read_card(repo)
    else:
        repo, card = _open_hub(repo_id or source.repo, data.revision)
    if _has_only_a_script(repo):
        raise DataError(
            f"{repo.label} has no data files, only a loading script, and rlprep never runs one. "
            "Export the dataset to parquet, and give that to --from."
        )
    config = data.config or source.config or card.default_config(repo.label)
    found = _split_files(repo, card, source, data, config)
    kind: Literal["sample", "local", "hub"] = (
        "sample" if data.sample else "local" if folder else "hub"
    )
    pinned = Input(
        dataset=f"{source.repo}.sample" if data.sample else repo_id or source.repo,
        config=config,
        kind=kind,
        location=repo.label if kind == "local" else None,
        commit=repo.commit,
        license=card.license,
        files=(),
    )
    return InputListing(repo, pinned, found, tuple(layout_warnings(repo, card, found)))


def _split_files(
    repo: Repo, card: Card, source: Source, data: DatasetSpec, config: str
) -> dict[str, list[str]]:
    is_default = data.config in (None, source.config)
    # Every split claims its files, or an unwanted `dev` would be taken for `validation`.
    declared = card.configs.get(config)
    splits: Collection[str] = source.splits or (
        declared if isinstance(declared, dict) else USUAL_SPLITS
    )
    ours = {source.upstream_splits.get(split, split): _checked(split, repo) for split in splits}
    found: dict[str, list[str]] = {}
    for part in source.joins if source.joins and is_default and card.configs else [config]:
        for split, paths in split_files(repo, card, part, ours, is_default=is_default).items():
            found.setdefault(ours[split], []).extend(paths)
    if not found:
        raise DataError(
            f"{repo.label} has no {FORMAT_NAMES} files for the splits {', '.join(ours)} "
            f"of config {config!r}."
        )
    return found


def _checked(split: str, repo: Repo) -> str:
    try:
        return split_name(split)
    except ValueError as error:
        raise DataError(f"{repo.label}: {error}.") from None


def _folder(data: DatasetSpec) -> Path | None:
    if isinstance(data.from_, str) and (path := local_path(data.from_)) and path.is_dir():
        return path
    return None


def _open_hub(repo_id: str, revision: str | None) -> tuple[Repo, Card]:
    # The Hub client is slow to import, and local inputs don't need it.
    from rlprep.pipelines.read.repos.hub import CONVERTED_REF, HubRepo

    repo = HubRepo(repo_id, revision)
    card = read_card(repo)
    if _has_only_a_script(repo) and not revision:
        with suppress(DataError):
            return HubRepo(repo_id, CONVERTED_REF), Card(license=card.license)
    return repo, card


def _has_only_a_script(repo: Repo) -> bool:
    return not data_files(repo.sizes) and any(path.endswith(".py") for path in repo.sizes)
