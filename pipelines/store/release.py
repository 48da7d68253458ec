"""A committed version, as its readers see it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pipelines.errors import DataError, UsageError, suggestion
from pipelines.runner import with_retries
from pipelines.store.build_records import newest_findings
from pipelines.store.history import MANIFEST, Shelf
from pipelines.store.objects import Objects, folders, open_objects
from schemas.manifest import Findings, Input, Manifest
from schemas.names import LATEST, split_release


@dataclass(frozen=True)
class Release:
    shelf: Shelf
    manifest: Manifest
    is_latest: bool
    fingerprint: str | None = field(default=None, compare=False)
    """Of the build that it was reached through, if any."""

    @cached_property
    def findings(self) -> Findings:
        """A later build of the same rows may have measured what the manifest could not hold."""
        return with_retries(lambda: newest_findings(self.shelf, self.manifest, self.fingerprint))

    @property
    def label(self) -> str:
        return f"{self.shelf.name}@{self.manifest.version}"

    @property
    def manifest_url(self) -> str:
        return self.shelf.url(self.manifest.version, MANIFEST)

    @property
    def report_url(self) -> str | None:
        report = self.manifest.report
        return self.shelf.url(self.manifest.version, report.name) if report else None

    def files(self, split: str) -> list[str]:
        shards = self.manifest.splits[split].shards
        return [self.shelf.url(self.manifest.version, shard.name) for shard in shards]

    @property
    def train_files(self) -> list[str]:
        return [file for split in self.train_splits for file in self.files(split)]

    @property
    def val_files(self) -> list[str]:
        return [file for split in self.val_splits for file in self.files(split)]

    @property
    def train_splits(self) -> list[str]:
        return [name for name, split in self.manifest.splits.items() if split.role == "training"]

    @property
    def val_splits(self) -> list[str]:
        """A dataset with a validation split keeps its test split for the end."""
        held = [name for name, split in self.manifest.splits.items() if split.role == "evaluation"]
        if self.manifest.recipe.get("mix"):  # Some of its members may have only a test split.
            return held
        return [name for name in held if name in ("validation", "valid")] or held


def open_release(store: str | None, release: str) -> Release:
    """The release that `NAME[@VERSION|@REF]` means now."""
    name, pin = _parsed(release)
    shelf = Shelf(open_objects(store), name)
    latest = shelf.ref(LATEST)
    manifest, entry = shelf.manifest(pin), None
    if manifest is None and (entry := latest if pin == LATEST else shelf.ref(pin)):
        manifest = shelf.manifest(entry.version)
        if manifest is None:
            raise DataError(
                f"{name}@{pin} points to {entry.version}, but {shelf.url(entry.version, MANIFEST)} "
                "is gone. Restore that file, or repeat the build that wrote it."
            )
    if manifest is None:
        raise _not_found(shelf, pin)
    is_latest = latest is not None and latest.version == manifest.version
    return Release(shelf, manifest, is_latest, entry.fingerprint if entry else None)


def open_shelves(store: str | None, name: str | None) -> list[Shelf]:
    """That of one name, which must be there, or else all of the store's."""
    if name is None:
        objects = open_objects(store)
        return [Shelf(objects, each) for each in names_in(objects)]
    if "@" in name:
        raise UsageError(f"Give a name without a version or ref, not {name!r}.")
    shelf = Shelf(open_objects(store), _parsed(name)[0])
    if not shelf.version_folders():
        raise _not_found(shelf, LATEST)
    return [shelf]


def names_in(objects: Objects) -> list[str]:
    return [f"{owner}/{name}" for owner in folders(objects, "") for name in folders(objects, owner)]


def _parsed(release: str) -> tuple[str, str]:
    try:
        return split_release(release)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def _not_found(shelf: Shelf, pin: str) -> DataError:
    if versions := [version for version in shelf.version_folders() if shelf.manifest(version)]:
        return DataError(
            f"{shelf.name} has no version or ref {pin!r}. Name one of its versions as "
            f"{shelf.name}@VERSION: {', '.join(versions[:10])}."
        )
    others = [name for name in names_in(shelf.objects) if name != shelf.name]
    hint = suggestion(shelf.name.removeprefix("local/"), others)
    return DataError(
        f"The store {shelf.objects.url('')} has no release {shelf.name}."
        + (hint or " Build it, or choose another store with --store.")
    )


Status = Literal["published", "unchanged"]


@dataclass(frozen=True)
class Outcome:
    release: Release
    status: Status
    inputs: tuple[Input, ...]
    """This build's. The manifest has those of the first build that gave the same rows."""
    warnings: tuple[str, ...] = ()
    findings: Findings | None = None
    """This build's, likewise. None if the release was only opened."""
