"""Which files of a repository make up each split of a config.

These are the Hub's rules, as `datasets` applies them. That library is not used here because in an
outage it answers from an older cached commit, and because importing it outlasts a small build.
"""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

from fsspec.utils import glob_translate

from pipelines.errors import DataError, suggestion
from pipelines.read.card import Card
from pipelines.read.formats import FORMATS, suffix_of
from pipelines.read.repo import Repo

_SHARD = re.compile(r"(.*)-[0-9]+-of-([0-9]+)")
_SYNONYMS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}


def data_files(paths: Collection[str]) -> list[str]:
    return sorted(path for path in paths if suffix_of(path) in FORMATS)


def split_files(
    repo: Repo, card: Card, config: str, splits: Collection[str], *, is_default: bool
) -> dict[str, list[str]]:
    """The files of those splits that the repository has, in reading order."""
    if card.configs:
        if config not in card.configs:
            raise DataError(
                f"{repo.label} has no config {config!r}.{suggestion(config, card.configs)} "
                f"It has: {', '.join(card.configs)}."
            )
        declared = card.configs[config]
    else:
        declared = _config_folder(repo, config, is_default=is_default)
    if isinstance(declared, str):
        found = _by_name(repo, declared, splits)
    else:
        found = {split: _matching(repo, declared.get(split, [])) for split in splits}
    chosen = {split: _one_format(repo, paths) for split, paths in found.items() if paths}
    for paths in chosen.values():
        _check_whole(repo, paths)
    return chosen


def _matching(repo: Repo, globs: list[str]) -> list[str]:
    paths = data_files(repo.sizes)
    patterns = [re.compile(glob_translate(glob)) for glob in globs]
    return list(dict.fromkeys(path for each in patterns for path in paths if each.match(path)))


def _config_folder(repo: Repo, config: str, *, is_default: bool) -> str:
    folders = {path.partition("/")[0] for path in data_files(repo.sizes) if "/" in path}
    if config in folders:
        return config
    if not is_default:
        raise DataError(f"{repo.label} has no config {config!r}.{suggestion(config, folders)}")
    return "data" if "data" in folders else ""


def _by_name(repo: Repo, folder: str, splits: Collection[str]) -> dict[str, list[str]]:
    """Files that name their split, or lie in a folder that does.

    Other folders are left alone: they may be other configs, with the same rows again.
    """
    inside = [PurePosixPath(path) for path in data_files(repo.sizes)]
    inside = [path for path in inside if path.is_relative_to(folder)]
    found: dict[str, list[str]] = {}
    for path in inside:
        name = path.relative_to(folder).parts[0]
        if name.startswith("partial-"):
            raise DataError(
                f"{repo.label} holds only the start of the dataset, in {folder}/{name}. "
                "Export it whole to parquet, and give that to --from."
            )
        if split := _split_in(name, splits):
            found.setdefault(split, []).append(str(path))
    loose = [str(path) for path in inside if path.parent == PurePosixPath(folder)]
    return {s: paths for s, paths in (found or {"train": loose}).items() if s in splits}


def _split_in(name: str, splits: Collection[str]) -> str | None:
    # A source's own names come first, the longest first: `dev` may be a split beside `validation`,
    # and `auxiliary_train` beside `train`.
    words = [(split, split) for split in sorted(splits, key=len, reverse=True)]
    words += [(word, split) for split, synonyms in _SYNONYMS.items() for word in synonyms]
    for word, split in words:
        if re.search(rf"(?:^|[-._ 0-9]){re.escape(word)}(?:$|[-._ 0-9])", name, re.IGNORECASE):
            return split
    return None


def _check_whole(repo: Repo, paths: list[str]) -> None:
    """Names such as `train-00001-of-00003` show when a copy was cut short."""
    series = Counter(match.groups() for match in map(_SHARD.match, paths) if match)
    for (stem, total), count in series.items():
        if count < int(total):
            raise DataError(
                f"{repo.label} has only {count} of the {int(total)} files {stem}-*-of-{total}. "
                "Copy the rest, or rename these to build from a part."
            )


def _one_format(repo: Repo, paths: list[str]) -> list[str]:
    """A file that is there in two formats is the same rows twice."""
    suffix = min(map(suffix_of, paths), key=list(FORMATS).index)
    kept = [path for path in paths if suffix_of(path) == suffix]
    stems = {PurePosixPath(path).stem for path in kept}
    if others := [path for path in paths if PurePosixPath(path).stem not in stems]:
        raise DataError(
            f"{repo.label} has one split in two formats, {kept[0]} and {others[0]}, which may or "
            "may not hold the same rows. Give --from a copy with one format."
        )
    return kept
