"""A store's datasets, and opening one by a name that can't be trusted."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel

from rlprep.pipelines.browse.views import NotFoundError
from rlprep.pipelines.errors import RlprepError
from rlprep.pipelines.releases.listing import list_name
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.objects import folders, open_objects
from rlprep.pipelines.store.release import Release, complete_release
from rlprep.schemas.names import LATEST, ref_name, release_name

Result = TypeVar("Result")


class Dataset(BaseModel):
    name: str
    version: str | None = None
    """The version of `latest`, or else the newest. The rows and `resolved_at` are its own."""
    is_latest: bool = False
    rows: dict[str, int] = {}
    resolved_at: datetime | None = None
    checked_at: datetime | None = None
    """When `latest` was last set."""
    versions: int = 0
    tags: dict[str, str] = {}
    error: str | None = None


def list_datasets(store: str | None) -> list[Dataset]:
    objects, names, unreadable = open_objects(store), [], []
    for owner in folders(objects, ""):
        try:
            names += [f"{owner}/{name}" for name in folders(objects, owner)]
        except RlprepError as error:
            unreadable.append(Dataset(name=owner, error=str(error)))
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(_dataset, [ReleaseHistory(objects, name) for name in names])
        return sorted([*filter(None, found), *unreadable], key=lambda each: each.name.casefold())


def _dataset(history: ReleaseHistory) -> Dataset | None:
    try:
        listed, latest = list_name(history), history.readable_ref(LATEST)
    except RlprepError as error:
        return Dataset(name=history.name, error=str(error))
    if listed.errors:
        return Dataset(name=history.name, error=" ".join(listed.errors))
    shown = next((v for v in listed.versions if listed.latest in (None, v.version)), None)
    if shown is None:
        return None
    return Dataset(
        name=history.name,
        is_latest=latest is not None,
        checked_at=latest.resolved_at if latest else None,
        versions=len(listed.versions),
        tags={ref: v.version for v in listed.versions for ref in v.refs if ref != LATEST},
        **shown.model_dump(include={"version", "rows", "resolved_at", "error"}),
    )


def open_history(store: str | None, name: str) -> ReleaseHistory:
    history = ReleaseHistory(open_objects(store), _valid(release_name, name))
    if not history.version_folders():
        raise NotFoundError(
            f"The store has no dataset {history.name}. Build it, or choose another."
        )
    return history


def open_version(store: str | None, name: str, pin: str) -> Release:
    history, pin = open_history(store, name), _valid(ref_name, pin)
    if not (history.manifest(pin) or history.ref(pin)):
        raise NotFoundError(
            f"{history.name} has no version or tag {pin!r}. Choose one that it has."
        )
    return complete_release(history, pin)


def _valid(rule: Callable[[str], str], text: str) -> str:
    try:
        return rule(text)
    except ValueError as error:
        raise NotFoundError(f"{error}.") from None


@dataclass(frozen=True)
class _Key:
    facts: str
    release: Release = field(compare=False)


def remembered(work: Callable[..., Result]) -> Callable[..., Result]:
    """Keep the last few results of a function of releases, since each request opens them anew."""

    @lru_cache(4)
    def cached(*keys: _Key) -> Result:
        return work(*(key.release for key in keys))

    return lambda *releases: cached(
        *(_Key(repr((r.manifest_url, r.manifest, r.findings, r.is_latest)), r) for r in releases)
    )
