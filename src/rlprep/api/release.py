"""`rlprep.load`, and the release that it and `rlprep.build` give."""

import glob
import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from rlprep.api.display import as_html, as_text
from rlprep.pipelines.releases.listing import Move, list_moves
from rlprep.pipelines.releases.summary import Summary, summarise
from rlprep.pipelines.store.release import Outcome, open_complete
from rlprep.pipelines.store.release import Release as StoredRelease
from rlprep.schemas.manifest import Actor, Manifest

if TYPE_CHECKING:
    import datasets
    import polars as pl

Location = str | os.PathLike[str]


class Release:
    """One version of a dataset in a store. Its files never change."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._stored = outcome, outcome.release

    @property
    def name(self) -> str:
        """The dataset's name, as OWNER/NAME."""
        return self._stored.history.name

    @property
    def version(self) -> str:
        """A digest of the rows. `load(f"{name}@{version}")` always gives them again."""
        return self.manifest.version

    @property
    def manifest(self) -> Manifest:
        """The record of its inputs, its settings, and the counts and files of each split."""
        return self._stored.manifest

    @property
    def made_by(self) -> Actor | None:
        """The user, host and any flow run that first built it. None if that was not recorded."""
        return self.manifest.made_by

    def history(self) -> list[Move]:
        """Each move of this name's `latest` and tags, to any version, and who made it."""
        return list_moves(self._stored.history)

    @property
    def train_files(self) -> list[str]:
        """The paths or URLs for verl's `data.train_files`."""
        return self._stored.train_files

    @property
    def val_files(self) -> list[str]:
        """The paths or URLs for verl's `data.val_files`."""
        return self._stored.val_files

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the build warned of. A release that was loaded has only warnings about its path."""
        return self.summary.warnings

    @cached_property
    def summary(self) -> Summary:
        """What `rlprep build --json` and `rlprep show --json` print, as a model."""
        return summarise(self._outcome)

    def scan(self, split: str = "train") -> "pl.LazyFrame":
        """The rows of a split. Nothing is read until the frame is collected."""
        from rlprep.pipelines.store.frames import scan_split

        return scan_split(self._stored, split)

    def rejected(self, split: str | None = None) -> "pl.LazyFrame":
        """The rows that were left out of a split, or of any, each with `reason` and `detail`."""
        from rlprep.pipelines.store.frames import scan_rejected

        return scan_rejected(self._stored, split)

    def search(
        self,
        text: str | None = None,
        *,
        where: str | None = None,
        split: str | None = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> "pl.DataFrame":
        """The rows with this text, in any case, in their question, prompt, answer or `row_id`.

        `where` is a condition as in a recipe, and `source` a `data_source`.
        """
        from rlprep.pipelines.browse.rows import frame
        from rlprep.pipelines.browse.views import Query

        return frame(self._stored, Query(split, text, source, where=where), limit)

    def to_dataset(self, split: str = "train") -> "datasets.Dataset":
        """The rows of a split as verl loads them, through the cache of `datasets`."""
        from datasets import Dataset

        return Dataset.from_parquet([glob.escape(file) for file in self._stored.files(split)])

    def __repr__(self) -> str:
        return as_text(self.summary)

    def _repr_html_(self) -> str:
        return as_html(self.summary)


def load(release: str, *, store: Location | None = None) -> Release:
    """Open `NAME`, which means its latest version, `NAME@VERSION` or `NAME@TAG`.

    `store` is a folder or an fsspec URL. By default it is $RLPREP_STORE, or else ./rlprep-store.
    """
    opened = open_complete(None if store is None else os.fspath(store), release)
    return Release(Outcome(opened, "published", opened.manifest.inputs))


def stored(release: Release | str, store: Location | None = None) -> StoredRelease:
    """The release as `pipelines` knows it. This is for our own callers, and is not public."""
    return (load(release, store=store) if isinstance(release, str) else release)._stored


def as_texts(given: Location | Iterable[Location]) -> list[str]:
    """An argument that takes one value or several, as a list."""
    listed = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(each) for each in listed]
