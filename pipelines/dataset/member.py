"""One dataset in a build: its source, and its input, pinned."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from rlprep.pipelines.columnar.digest import seeded_hash
from rlprep.pipelines.dataset.bundle import bundle
from rlprep.pipelines.dataset.define import define, hub_id
from rlprep.pipelines.dataset.pin import Found, find_files
from rlprep.pipelines.dataset.verl_rows import draft_rows, passthrough
from rlprep.pipelines.errors import DataError, UsageError, first_line, suggestion
from rlprep.pipelines.own_scorers.pin import distinct
from rlprep.pipelines.read.chunks import Chunk, Fetched, fetch, number
from rlprep.pipelines.read.formats.convert import Reading
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.rows.draft import draft
from rlprep.pipelines.rows.identity import identify_without_options
from rlprep.pipelines.source import Source, Transform
from rlprep.schemas.manifest import Input, InputFile, OwnScorer, Role
from rlprep.schemas.recipe import DatasetSpec
from rlprep.schemas.values import is_file_name

HELD_OUT = "test"


@dataclass(frozen=True)
class Drafted:
    """One batch."""

    first: int
    upstream: pl.DataFrame
    drafts: pl.DataFrame


@dataclass(frozen=True, eq=False)
class Member:
    data: DatasetSpec
    source: Source
    repo: Repo
    input: Input
    splits: tuple[str, ...]
    """Those to publish. The input may hold more: evaluation splits, read to find leaks."""
    warnings: tuple[str, ...]
    upstream: tuple[Input, ...] = ()
    """If it is a release, the inputs that it was built from."""
    own_scorer: OwnScorer | None = None
    """The user's scorer that the recipe names for it. Its file may be run."""
    recorded_scorers: tuple[OwnScorer, ...] = ()
    """If it is a release, those that the store records. Their files are never run."""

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
        return is_file_name(self.data.dataset or "")

    @property
    def label(self) -> str:
        config = self.data.config
        return self.source.name + (f".{config}" if config not in (None, self.source.config) else "")

    def role(self, split: str) -> Role:
        return self.source.splits.get(split, "evaluation")

    def origin(self, split: str) -> str:
        upstream = self.source.upstream_splits.get(split, split)
        return f"{self.input.dataset}:{self.input.config}:{upstream}"

    def fetch(self, scratch: Path, file: InputFile) -> Fetched:
        reading = Reading(self.source.columns, self.data.encoding, self.data.sheet)
        return fetch(self.repo, file, reading, scratch)

    def drafts(self, chunk: Chunk, most: int | None = None) -> Iterator[Drafted]:
        """With `most`, only so many rows of each batch."""
        source, first, split = self.source, chunk.first_row, chunk.file.split
        if not isinstance(source.transform, Transform):
            for records in chunk.records():
                with chunk.named():
                    drafts = draft_rows(source, source.transform, records[:most], first, split)
                yield Drafted(first, pl.DataFrame(), drafts)
                first += len(records)
            return
        for batch in chunk.batches(source.columns):
            rows = batch.rows[:most]
            try:
                drafts = draft(source, source.transform, rows)
            except pl.exceptions.PolarsError as error:
                raise DataError(
                    f"The transform of {source.name} failed: {first_line(error)}."
                ) from error
            if batch.faults is not None:
                own = drafts.get_column("fault", default=None)
                drafts = drafts.with_columns(
                    fault=pl.lit(batch.faults[:most]).fill_null(pl.lit(own, pl.String))
                )
            yield Drafted(first, rows, drafts)
            first += batch.rows.height

    def chunks(self, scratch: Path, splits: Collection[str]) -> Iterator[Chunk]:
        """Fetches files only as their chunk is asked for, for readers that may stop early."""
        return number(self.fetch(scratch, f) for f in self.input.files if f.split in splits)


def own_scorers(members: Iterable[Member]) -> tuple[OwnScorer, ...]:
    """For the record of a build. Only a member's `own_scorer` may be run."""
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
    return member_of(source, data, find_files(source, data, hub_id(data), scratch))


def member_of(source: Source, data: DatasetSpec, found: Found) -> Member:
    repo, is_guessed = found.repo, not source.splits
    if is_guessed:
        roles: dict[str, Role] = {
            s: "training" if "train" in s else "evaluation" for s in found.files
        }
        source = replace(source, splits=roles)
    if data.test_share and data.split:
        raise UsageError("'test_share' makes the splits itself, so it can't go with 'split'.")
    check_splits(source, data.split)
    wanted = set(data.split or source.splits)
    needed = set(wanted)
    if any(source.splits[split] == "training" for split in wanted):
        needed |= {split for split, role in source.splits.items() if role == "evaluation"}
    missing = needed - found.files.keys()
    if asked := sorted(missing & set(data.split)):
        raise DataError(f"{repo.label} has no split {asked[0]!r} in config {found.input.config!r}.")
    if data.test_share and HELD_OUT in needed - missing:
        raise UsageError(
            f"{repo.label} has a split {HELD_OUT!r} already, so leave out 'test_share'."
        )
    files = tuple(
        InputFile(path=path, split=split, bytes=repo.sizes[path], sha256=repo.sha256(path))
        for split in sorted(needed - missing)
        for path in found.files[split]
    )
    warnings = found.doubts + tuple(
        f"{repo.label} has no split {split!r}, so it was skipped."
        + (" Leaks from it can't be found." if source.splits[split] == "evaluation" else "")
        for split in sorted(missing)
    )
    if is_guessed and "training" not in source.splits.values() and len(source.splits) > 1:
        warnings += ("No split has `train` in its name, so all are for evaluation, and uncurated.",)
    pinned = found.input.model_copy(update={"files": files})
    return Member(data, source, repo, pinned, tuple(sorted(wanted - missing)), warnings)


def held_out(member: Member, split: str, drafts: pl.DataFrame) -> pl.Series:
    """By the question alone, so that no row changes sides and no question is on both."""
    if not member.data.test_share or member.role(split) != "training":
        return pl.repeat(False, drafts.height, eager=True)
    tickets = seeded_hash(
        identify_without_options(drafts)["problem"], member.data.seed, purpose="test"
    )
    return tickets < int(member.data.test_share * 2**64)
