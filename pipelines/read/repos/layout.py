"""Decides which files of a repository make up each split of a config.

These are the Hub's rules, as `datasets` applies them. That library is not used here because in an
outage it answers from an older cached commit, and because importing it outlasts a small build.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from glob import has_magic
from pathlib import PurePosixPath

from fsspec.utils import glob_translate

from rlprep.pipelines.errors import DataError, suggestion
from rlprep.pipelines.read.formats.suffixes import FORMATS, suffix_of
from rlprep.pipelines.read.repos.card import Card
from rlprep.pipelines.read.repos.repo import Repo

_SHARD = re.compile(r"(.*)-[0-9]+-of-([0-9]+)")
_NOT_DATA = re.compile(r"(?:^|/)(?:(?:dataset_(?:infos?|dict)|config|state|manifest)\.json$|~\$)")
_LIKE_DATA = re.compile(
    r".+\.(?:parquet|jsonl?|[ct]sv|xlsx|arrow)(?:\.\w+)?",
    re.IGNORECASE,
)
_SYNONYMS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}
USUAL_SPLITS = tuple(_SYNONYMS)


def data_files(paths: Collection[str]) -> list[str]:
    return sorted(
        path for path in paths if suffix_of(path) in FORMATS and not _NOT_DATA.search(path)
    )


def split_files(
    repo: Repo, card: Card, config: str, splits: Collection[str], *, is_default: bool
) -> dict[str, list[str]]:
    """Return the files of each split in reading order, omitting splits that the repo lacks."""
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
        _require_all_shards(repo, paths)
    return chosen


def layout_warnings(repo: Repo, card: Card, files: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield warnings about data files that were skipped, and splits whose files were guessed."""
    taken = {PurePosixPath(path) for paths in files.values() for path in paths}
    folders, stems = {path.parent for path in taken}, {_stem(path) for path in taken}
    declared = [config for config in card.configs.values() if not isinstance(config, str)]
    patterns = [
        glob_translate(g) for config in declared for globs in config.values() for g in globs
    ]
    skipped = [
        str(path)
        for path in map(PurePosixPath, sorted(repo.sizes))
        if path.parent in folders
        and _LIKE_DATA.fullmatch(path.name)
        and _stem(path) not in stems
        and not _NOT_DATA.search(path.name)
        and not (suffix_of(path.name) in FORMATS and any(re.match(p, str(path)) for p in patterns))
    ]
    if skipped:
        yield f"Not read, for their split or format is unknown: {_abridged(skipped)}."
    for split, paths in files.items():
        kinds = {re.sub(r"-[0-9a-f]{16}|[0-9]+", "", PurePosixPath(path).name) for path in paths}
        if len(kinds) > 1 and not declared:
            yield f"Going by their names, split {split!r} is made of {_abridged(paths)}."


def _stem(path: PurePosixPath) -> PurePosixPath:
    return path.with_name(path.name.partition(".")[0] or path.name)


def _abridged(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def _matching(repo: Repo, globs: list[str]) -> list[str]:
    paths = data_files(repo.sizes)
    absent = [glob for glob in globs if not has_magic(glob) and glob not in repo.sizes]
    if 0 < len(absent) < len(globs):
        raise DataError(f"{repo.label} lacks {absent[0]}, which its dataset card lists.")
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
    """Assign a file to the split that its own name or its folder's name contains.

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
        if split := split_in(repo, name, splits):
            found.setdefault(split, []).append(str(path))
    loose = [str(path) for path in inside if path.parent == PurePosixPath(folder)]
    return {s: paths for s, paths in (found or {"train": loose}).items() if s in splits}


def split_in(repo: Repo, name: str, splits: Collection[str]) -> str | None:
    # A source's own names come first, the longest first: `dev` may be a split beside `validation`,
    # and `auxiliary_train` beside `train`.
    words = [(split, split) for split in sorted(splits, key=len, reverse=True)]
    words += [(word, split) for split, synonyms in _SYNONYMS.items() for word in synonyms]
    named, rest = set(), name
    for word, split in words:
        alone = rf"(?<![^-._ 0-9]){re.escape(word)}(?![^-._ 0-9])"
        rest, count = re.subn(alone, "", rest, flags=re.IGNORECASE)
        named |= {split} if count else set()
    if len(named) > 1:
        raise DataError(
            f"{name} in {repo.label} names the splits {' and '.join(sorted(named))}. Rename it."
        )
    return named.pop() if named else None


def _require_all_shards(repo: Repo, paths: list[str]) -> None:
    """Raise if shard names such as `train-00001-of-00003` show that some shards are missing."""
    series = Counter(match.groups() for match in map(_SHARD.match, paths) if match)
    for (stem, total), count in series.items():
        if count < int(total):
            raise DataError(
                f"{repo.label} has only {count} of the {int(total)} files {stem}-*-of-{total}. "
                "Copy the rest, or rename these to build from a part."
            )


def _one_format(repo: Repo, paths: list[str]) -> list[str]:
    """Keep only the preferred format, since a file in two formats holds the same rows twice."""
    suffix = min(map(suffix_of, paths), key=list(FORMATS).index)
    kept = [path for path in paths if suffix_of(path) == suffix]
    # A compressed file beside its uncompressed copy would also repeat the rows.
    kept = [path for path in kept if path.rpartition(".")[0] not in kept]
    stems = {_stem(PurePosixPath(path)).name for path in kept}
    if others := [path for path in paths if _stem(PurePosixPath(path)).name not in stems]:
        raise DataError(
            f"{repo.label} has one split in two formats, {kept[0]} and {others[0]}, which may or "
            "may not hold the same rows. Give --from a copy with one format."
        )
    return kept
