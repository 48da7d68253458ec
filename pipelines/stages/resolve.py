"""Resolve: pin the inputs, and see whether the store already holds their result."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import JsonValue

from pipelines.errors import DataError, UsageError, suggestion
from pipelines.fingerprint import fingerprint
from pipelines.read.pin import pin
from pipelines.read.repo import Repo
from pipelines.source import Source
from pipelines.sources import find_source
from pipelines.store.objects import open_objects
from pipelines.store.shelf import Shelf
from schemas.manifest import Input, Manifest
from schemas.names import release_name
from schemas.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    source: Source
    repo: Repo
    input: Input
    splits: tuple[str, ...]
    """Those to publish. The input may hold more: evaluation splits, read to find leaks."""
    shelf: Shelf
    resolved_at: datetime
    fingerprint: str
    built_before: Manifest | None
    warnings: tuple[str, ...]


def resolve(recipe: Recipe) -> Plan:
    source, name = target(recipe)
    shelf = Shelf(open_objects(recipe.store), name)
    wanted = set(recipe.split or source.splits)
    needed = set(wanted)
    if any(source.splits[split] == "training" for split in wanted):
        needed |= {split for split, role in source.splits.items() if role == "evaluation"}

    resolved_at = datetime.now(UTC)
    repo, pinned, doubts = pin(source, recipe, sorted(needed))
    missing = needed - {file.split for file in pinned.files}
    if asked := sorted(missing & set(recipe.split)):
        raise DataError(f"{repo.label} has no split {asked[0]!r} in config {pinned.config!r}.")

    splits = tuple(sorted(wanted - missing))
    digest = fingerprint([source.name, settings(recipe), pinned.model_dump(mode="json")])
    built_before = shelf.built(digest)
    if not built_before:
        shelf.objects.check_writable(name)
    warnings = tuple(doubts) + tuple(
        f"{repo.label} has no split {split!r}, so it was skipped."
        + (" Leaks from it can't be found." if source.splits[split] == "evaluation" else "")
        for split in sorted(missing)
    )
    return Plan(
        recipe, source, repo, pinned, splits, shelf, resolved_at, digest, built_before, warnings
    )


def target(recipe: Recipe) -> tuple[Source, str]:
    """The recipe's source and the release's name. Finds wrong usage, and reaches no service."""
    source = find_source(recipe.dataset)
    for split in recipe.split:
        if split not in source.splits:
            raise UsageError(
                f"{source.name} has no split {split!r}.{suggestion(split, source.splits)} "
                f"It has: {', '.join(source.splits)}."
            )
    config = f".{recipe.config}" if recipe.config not in (None, source.config) else ""
    default = source.name + config + (".sample" if recipe.sample else "")
    try:
        return source, recipe.name or release_name(default)
    except ValueError as error:
        raise UsageError(f"{error}. Check --config, or choose a name with --name.") from None


def settings(recipe: Recipe) -> dict[str, JsonValue]:
    """What the recipe says of the rows, as against where they come from and go to."""
    elsewhere = {"dataset", "from_", "revision", "store", "name", "promote", "schedule", "timezone"}
    return recipe.model_dump(mode="json", exclude=elsewhere)
