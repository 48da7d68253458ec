"""A committed version, as its readers see it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, cast

from rlprep.pipelines.errors import DataError, UsageError, suggestion
from rlprep.pipelines.store.build_records import newest_findings
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.objects import Objects, folders, open_objects
from rlprep.schemas.manifest import Findings, Input, Manifest, RefEntry, Split
from rlprep.schemas.names import LATEST, split_release
from rlprep.schemas.split_names import validating


@dataclass(frozen=True)
class Release:
    history: ReleaseHistory
    manifest: Manifest
    is_latest: bool
    fingerprint: str | None = field(default=None, compare=False)
    """The fingerprint of the build through which the release was reached, if there is one."""
    promotion: RefEntry | None = field(default=None, compare=False)
    """The present entry of `latest`, if that points to this version."""

    @cached_property
    def findings(self) -> Findings:
        """A later build of the same rows may have measured what the manifest could not hold."""
        return newest_findings(self.history, self.manifest, self.fingerprint)

    @property
    def label(self) -> str:
        return f"{self.history.name}@{self.manifest.version}"

    @cached_property
    def manifest_url(self) -> str:
        return self.history.objects.url(self.history.manifest_key(self.manifest.version))

    @property
    def report_url(self) -> str | None:
        report = self.manifest.report
        return self.history.url(self.manifest.version, report.name) if report else None

    def split(self, name: str) -> Split:
        if name not in (splits := self.manifest.splits):
            raise UsageError(
                f"{self.label} has no split {name!r}.{suggestion(name, splits)} "
                f"It has: {', '.join(splits)}."
            )
        return splits[name]

    def files(self, split: str) -> list[str]:
        version = self.manifest.version
        return [self.history.url(version, shard.name) for shard in self.split(split).shards]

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
        """If there is a validation split, the test split is held back for a final score."""
        held = [name for name, split in self.manifest.splits.items() if split.role == "evaluation"]
        recipe = self.manifest.recipe
        members = cast(list[dict[str, object]], recipe.get("mix") or [])
        # Some members of a mix may have only a test split, unless each holds out validation rows.
        each_validates = all(member.get("validation_share") for member in members)
        return validating(held) if each_validates or recipe.get("validation_share") else held


def open_release(store: str | None, release: str) -> Release:
    """The release that `NAME[@VERSION|@REF]` means now."""
    name, pin = parse_release(release)
    return _release_at(ReleaseHistory(open_objects(store), name), pin)


def open_complete(store: str | None, release: str) -> Release:
    """Open a release as `open_release` does, and check that all of its files are present."""
    name, pin = parse_release(release)
    return complete_release(ReleaseHistory(open_objects(store), name), pin)


def complete_release(history: ReleaseHistory, pin: str) -> Release:
    """Open a version or ref of this history, and check that all of its files are present."""
    release = _release_at(history, pin)
    history.check_present(release.manifest)
    return release


def _release_at(history: ReleaseHistory, pin: str) -> Release:
    manifest, entry = history.manifest(pin), None
    if manifest is None and (entry := history.ref(pin)):
        manifest = history.manifest(entry.version)
        if manifest is None:
            raise history.dangling(pin, entry.version)
    if manifest is None:
        raise _not_found(history, pin)
    latest = entry if pin == LATEST else history.readable_ref(LATEST)
    is_latest = latest is not None and latest.version == manifest.version
    fingerprint = entry.fingerprint if entry else None
    return Release(history, manifest, is_latest, fingerprint, latest if is_latest else None)


def open_histories(store: str | None, name: str | None) -> list[ReleaseHistory]:
    """The history of one name, which must exist, or with no name every history in the store."""
    if name is None:
        objects = open_objects(store)
        return [ReleaseHistory(objects, each) for each in names_in(objects)]
    if "@" in name:
        raise UsageError(f"Give a name without a version or ref, not {name!r}.")
    history = ReleaseHistory(open_objects(store), parse_release(name)[0])
    if not (history.version_folders() or history.refs()):
        raise _not_found(history, LATEST)
    return [history]


def names_in(objects: Objects) -> list[str]:
    return [f"{owner}/{name}" for owner in folders(objects, "") for name in folders(objects, owner)]


def parse_release(release: str) -> tuple[str, str]:
    try:
        return split_release(release)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def _not_found(history: ReleaseHistory, pin: str) -> DataError:
    if history.manifest_key(pin) in history.aside():
        return DataError(f"{history.name}@{pin} was set aside. Repeat the build that wrote it.")
    if any(entry.version == pin for ref in history.refs() for entry in history.ref_entries(ref)):
        return history.lost(pin)
    committed = (
        v for v in history.version_folders() if history.objects.modified(history.manifest_key(v))
    )
    if versions := list(committed):
        return DataError(
            f"{history.name} has no version or ref {pin!r}. Name one of its versions as "
            f"{history.name}@VERSION: {', '.join(versions[:10])}."
        )
    others = [name for name in names_in(history.objects) if name != history.name]
    hint = suggestion(history.name.removeprefix("local/"), others)
    return DataError(
        f"The store {history.objects.url('')} has no release {history.name}."
        + (hint or " Build it, or choose another store with --store.")
    )


Status = Literal["published", "unchanged"]


@dataclass(frozen=True)
class Outcome:
    """What a build gives back."""

    release: Release
    status: Status
    inputs: tuple[Input, ...]
    """What this build read. The manifest has the inputs of the first build with the same rows."""
    warnings: tuple[str, ...] = ()
    findings: Findings | None = None
    """What this build measured, or None if the release was opened and not built."""
