"""A member is one dataset in a build: its source, together with its pinned input files."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import polars as pl

from rlprep.pipelines.dataset.define import define
from rlprep.pipelines.dataset.holdout import check_holdout
from rlprep.pipelines.dataset.pin import InputListing, find_files
from rlprep.pipelines.dataset.roles import is_unknown, role_marks, role_warnings, roles_for
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter, as_batch, filtered
from rlprep.pipelines.dataset.verl.rows import draft_rows, passthrough
from rlprep.pipelines.errors import DataError, UsageError, first_line, suggestion
from rlprep.pipelines.own_scorers.pin import distinct
from rlprep.pipelines.read.bundle import bundle
from rlprep.pipelines.read.chunks import Chunk, Fetched, fetch, numbered_chunks
from rlprep.pipelines.read.formats.batch import Batch
from rlprep.pipelines.read.formats.columns import reads_whole_rows
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.repos.question import CardOptions
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.rows.draft import draft
from rlprep.pipelines.source import Columns, Source, Transform
from rlprep.schemas.dataset_ref import SourceFile
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Input, InputFile, OwnScorer, Role


@dataclass(frozen=True, eq=False)
class Member:
    data: DatasetSpec
    source: Source
    repo: Repo
    input: Input
    splits: tuple[str, ...]
    """The splits to publish. Other evaluation splits are still read, to find leaks."""
    warnings: tuple[str, ...]
    upstream: tuple[Input, ...] = ()
    """If it is a release, the inputs that it was built from."""
    own_scorer: OwnScorer | None = None
    """The user's scorer that the recipe names for it. Its file may be run."""
    recorded_scorers: tuple[OwnScorer, ...] = ()
    """If it is a release, the scorers that the store records. Their files are never run."""
    filters: tuple[RowFilter, ...] = ()
    """These reject or correct its rows as they are read, in this order."""
    card_options: Mapping[str, CardOptions] = field(default_factory=dict)
    """How its dataset card says to read each file. The recipe's own keys come first."""
    role_marks: tuple[str, ...] = ()
    """The roles that are part of the version."""
    guessed_roles: bool = False
    """Whether a split is for evaluation only because nothing told its role."""

    def __getstate__(self) -> dict[str, Any]:
        """A user's code can't be pickled, so another machine gets its files and runs them."""
        if not self.runs_own_code:
            return vars(self)
        bare = replace(self.source, transform=passthrough)
        return vars(self) | {"source": bare, "bundle": bundle(Path(str(self.data.dataset)))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if files := state.pop("bundle", None):
            moved = state["data"].model_copy(update={"dataset": str(files.unpack())})
            state["source"] = replace(state["source"], transform=define(moved, None).transform)
        vars(self).update(state)

    @property
    def runs_own_code(self) -> bool:
        return isinstance(self.data.ref, SourceFile)

    @property
    def treats_repeats_alike(self) -> bool:
        """Whether a row's upstream values alone decide its draft. A user's code may count rows."""
        is_ours = isinstance(self.source.transform, Transform) and not self.runs_own_code
        return is_ours and all(each.treats_repeats_alike for each in self.filters)

    @property
    def label(self) -> str:
        return label_of(self.source, self.data)

    def role(self, split: str) -> Role:
        return self.source.splits.get(split, "evaluation")

    def origin(self, split: str) -> str:
        upstream = self.source.upstream_splits.get(split, split)
        return f"{self.input.dataset}:{self.input.config}:{upstream}"

    @property
    def _filter_columns(self) -> Columns:
        return {name: dtype for each in self.filters for name, dtype in each.columns.items()}

    @property
    def _columns(self) -> Columns:
        """The columns to ask the reader for. A row function that declares none gets them all."""
        own = self.source.columns
        is_function = not isinstance(self.source.transform, Transform)
        if not self.filters or (is_function and reads_whole_rows(own)):
            return own
        # A copy keeps what a recipe's columns know of the keys that name them.
        columns = copy(own) if isinstance(own, dict) else dict(own)
        columns.update({k: dtype for k, dtype in self._filter_columns.items() if k not in own})
        return columns

    def fetch(self, scratch: Path, file: InputFile) -> Fetched:
        card = self.card_options.get(file.path) or CardOptions()
        reading = ReadOptions(
            self._columns,
            encoding=self.data.encoding or card.encoding,
            sheet=self.data.sheet,
            field=self.data.field or card.field,
            column_names=card.column_names,
            separator=card.separator,
            skip_rows=card.skip_rows,
            max_unpacked_bytes=self.data.max_unpacked_bytes,
            lists_names=bool(self._filter_columns),
            only_filtered=frozenset(self._filter_columns.keys() - self.source.columns.keys()),
        )
        return fetch(self.repo, file, reading, scratch)

    def drafts(self, chunk: Chunk, most: int | None = None) -> Iterator[Drafted]:
        """Yield the chunk's batches, transformed and filtered, each cut to `most` rows."""
        source, first, split = self.source, chunk.first_row, chunk.file.split
        is_training = self.role(split) == "training"
        if not isinstance(source.transform, Transform):
            for records in chunk.records():
                # The function may change its records, so the filters' columns are copied first.
                read = as_batch(records[:most], self._filter_columns)
                with chunk.named():
                    drafts = draft_rows(source, source.transform, records[:most], first, split)
                drafted = Drafted(first, read.rows, drafts, is_training, names=chunk.names)
                yield filtered(drafted, read.faults, self.filters)
                first += len(records)
            return
        for batch in self.batches(chunk):
            yield self.draft(chunk, batch if most is None else batch[:most], first)
            first += batch.rows.height

    def batches(self, chunk: Chunk) -> Iterator[Batch]:
        """Yield the chunk's upstream rows, for `draft`. The source must have a `Transform`."""
        return chunk.batches(self._columns)

    def draft(self, chunk: Chunk, batch: Batch, first: int) -> Drafted:
        source, transform = self.source, cast(Transform, self.source.transform)
        try:
            drafts = draft(source, transform, batch.rows)
            skipped = _skipped(transform, batch.rows)
        except pl.exceptions.PolarsError as error:
            raise DataError(
                f"The transform of {source.name} failed: {first_line(error)}."
            ) from error
        is_training = self.role(chunk.file.split) == "training"
        drafted = Drafted(first, batch.rows, drafts, is_training, names=chunk.names)
        return filtered(drafted, batch.faults, self.filters, skipped)

    def chunks(self, scratch: Path, splits: Collection[str]) -> Iterator[Chunk]:
        """The chunks of these splits. Files are fetched on demand, so a reader may stop early."""
        return numbered_chunks(
            self.fetch(scratch, f) for f in self.input.files if f.split in splits
        )


def _skipped(transform: Transform, rows: pl.DataFrame) -> pl.Series | None:
    """Why the transform leaves each row out, or null."""
    if transform.skip is None:
        return None
    said = rows.with_columns(skip=transform.skip)["skip"]
    if said.dtype == pl.Boolean:
        return pl.select(pl.when(said).then(pl.lit("the transform's `skip` is true"))).to_series()
    if said.dtype not in (pl.String, pl.Null):
        raise UsageError(f"The transform's `skip` gives {said.dtype}. Give a condition or a text.")
    return said.cast(pl.String).replace("", None)


def label_of(source: Source, data: DatasetSpec) -> str:
    """The source's name, followed by the config if that is not its default."""
    config = re.sub(r"\s*,\s*", "-", data.config or "") if source.maker else data.config
    return source.name + (f".{config}" if data.config not in (None, source.config) else "")


def own_scorers(members: Iterable[Member]) -> tuple[OwnScorer, ...]:
    """The users' scorers to record in the manifest. Only a member's `own_scorer` may be run."""
    scorers = (s for m in members for s in (m.own_scorer, *m.recorded_scorers) if s)
    return distinct(scorers, "Name one file for both, or rename one of the files.")


def check_splits(source: Source, asked: Collection[str]) -> None:
    for split in asked:
        if source.splits and split not in source.splits:
            raise UsageError(
                f"{source.name} has no split {split!r}.{suggestion(split, source.splits)} "
                f"It has: {', '.join(source.splits)}."
            )


def open_member(source: Source, data: DatasetSpec, scratch: Path) -> Member:
    return member_of(source, data, find_files(source, data, scratch))


def member_of(source: Source, data: DatasetSpec, found: InputListing) -> Member:
    repo, declared = found.repo, source
    source = replace(source, splits=roles_for(source, data, found.files))
    check_splits(source, data.split)
    wanted = set(data.split or source.splits)
    needed = set(wanted)
    if any(source.splits[split] == "training" for split in wanted):
        needed |= {split for split, role in source.splits.items() if role == "evaluation"}
    missing = needed - found.files.keys()
    if asked := sorted(missing & set(data.split)):
        raise DataError(f"{repo.label} has no split {asked[0]!r} in config {found.input.config!r}.")
    check_holdout(data, repo.label, needed - missing)
    files = tuple(
        InputFile(path=path, split=split, bytes=repo.sizes[path], sha256=repo.sha256(path))
        for split in sorted(needed - missing)
        for path in found.files[split]
    )
    warnings = found.warnings + tuple(
        f"{repo.label} has no split {split!r}, so it was skipped."
        + (" Leaks from it can't be found." if source.splits[split] == "evaluation" else "")
        for split in sorted(missing)
    )
    read = {split: source.splits[split] for split in sorted(needed - missing)}
    warnings += tuple(role_warnings(declared, data, found, read))
    stated = found.input.license
    license_ = (data.license or stated) if stated in (None, "unknown", "other") else stated
    if data.license and data.license.lower() != str(license_).lower():
        warnings += (
            f"{repo.label} states the licence {stated}, so that is recorded, and not 'license'.",
        )
    pinned = found.input.model_copy(update={"files": files, "license": license_})
    splits = tuple(sorted(wanted - missing))
    marks = role_marks(declared, {split: read[split] for split in splits})
    is_guessed = any(is_unknown(declared, data, split) for split in splits)
    member = Member(data, source, repo, pinned, splits, warnings, card_options=found.options)
    return replace(member, role_marks=marks, guessed_roles=is_guessed)
