"""What a dataset's name or path refers to. No other module looks at its suffix or its shape."""

from dataclasses import dataclass
from pathlib import Path

from rlprep.schemas.values import is_hub_id


@dataclass(frozen=True)
class BuiltInSource:
    """A plain name. In a mix or as a benchmark, it falls back to the store's latest release."""

    name: str


@dataclass(frozen=True)
class SourceFile:
    path: Path
    hub_id: str | None = None
    """The Hub repository that `from` names in place of the file's own."""


@dataclass(frozen=True)
class RecipeFile:
    path: Path


@dataclass(frozen=True)
class StoredRelease:
    """A release that is named as NAME@VERSION or NAME@REF."""

    name: str


@dataclass(frozen=True)
class HubDataset:
    hub_id: str


@dataclass(frozen=True)
class DataFiles:
    """The folder, files, globs or URLs that `from` gives."""


DatasetRef = BuiltInSource | SourceFile | RecipeFile | StoredRelease | HubDataset | DataFiles


def parse_dataset(dataset: str | None, from_: object = None) -> DatasetRef:
    """Classify a recipe's `dataset` and `from`. A built-in source's `from` is always a copy."""
    hub_id = from_ if isinstance(from_, str) and is_hub_id(from_) else None
    if not dataset:
        return HubDataset(hub_id) if hub_id else DataFiles()
    if dataset.lower().endswith((".yaml", ".yml")):
        return RecipeFile(Path(dataset))
    if dataset.lower().endswith(".py"):
        return SourceFile(Path(dataset), None if hub_id and Path(hub_id).exists() else hub_id)
    return StoredRelease(dataset) if "@" in dataset else BuiltInSource(dataset)
