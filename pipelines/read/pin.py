"""Pinning an input: from a recipe's words to exact files."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pipelines.errors import DataError, UsageError
from pipelines.read.card import Card, read_card
from pipelines.read.folder import Folder
from pipelines.read.formats import FORMATS
from pipelines.read.layout import data_files, doubts, split_files
from pipelines.read.repo import Repo
from pipelines.source import Source
from pipelines.sources import sample_folder
from schemas.manifest import Input, InputFile
from schemas.recipe import Recipe


def pin(source: Source, recipe: Recipe, splits: Collection[str]) -> tuple[Repo, Input, list[str]]:
    """The repository, those of its files that hold the splits, and warnings about the others."""
    repo, card = _open(source, recipe)
    if _has_only_a_script(repo):
        raise DataError(
            f"{repo.label} has no data files, only a loading script, and rlprep never runs one. "
            "Export the dataset to parquet, and give that to --from."
        )
    config = recipe.config or source.config
    # Every split claims its files, or an unwanted `dev` would be taken for `validation`.
    found = split_files(repo, card, config, source.splits, is_default=config == source.config)
    paths = {split: found[split] for split in splits if split in found}
    if not paths:
        raise DataError(
            f"{repo.label} has no {' or '.join(FORMATS)} files for the splits "
            f"{', '.join(splits)} of config {config!r}."
        )
    pinned = Input(
        dataset=f"{source.repo}.sample" if recipe.sample else source.repo,
        config=config,
        kind="sample" if recipe.sample else "local" if recipe.from_ else "hub",
        location=repo.label if recipe.from_ else None,
        commit=repo.commit,
        license=card.license,
        files=tuple(
            InputFile(path=path, split=split, bytes=repo.sizes[path], sha256=repo.sha256(path))
            for split in sorted(paths)
            for path in paths[split]
        ),
    )
    return repo, pinned, list(doubts(repo, card, found))


def _open(source: Source, recipe: Recipe) -> tuple[Repo, Card]:
    if location := sample_folder(source) if recipe.sample else recipe.from_:
        folder = Folder(_local_path(location))
        return folder, read_card(folder)

    from pipelines.read.hub import CONVERTED_REF, HubRepo  # Slow to import, and not always needed.

    repo = HubRepo(source.repo, recipe.revision)
    card = read_card(repo)
    if _has_only_a_script(repo) and not recipe.revision:
        with suppress(DataError):
            return HubRepo(source.repo, CONVERTED_REF), Card(license=card.license)
    return repo, card


def _local_path(location: str | Path) -> Path:
    if "://" in str(location):
        raise UsageError(f"--from takes a local path, not {location}. Copy the files here first.")
    path = Path(location)
    with suppress(RuntimeError):  # As in a shell, `~name` is a plain name if it is no user's.
        path = path.expanduser()
    return path.absolute()


def _has_only_a_script(repo: Repo) -> bool:
    return not data_files(repo.sizes) and any(path.endswith(".py") for path in repo.sizes)
