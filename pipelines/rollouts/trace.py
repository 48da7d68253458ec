"""Tracing a rollout back to its row, and that row back to its upstream dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.rollouts.calls import Call
from rlprep.pipelines.store.frames import parquet_files
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.pipelines.store.release import Release, open_release
from rlprep.schemas.manifest import Input, OwnScorer
from rlprep.schemas.names import split_release
from rlprep_verl import ScorerError

Row = dict[str, Any]


class Upstream(BaseModel):
    dataset: str
    config: str
    split: str
    row: int
    commit: str | None
    location: str | None


class TracedRollout(BaseModel):
    """A call and its row. If no row was found or scored, `note` says why."""

    call: Call
    release: str | None = None
    row: Row | None = None
    upstream: Upstream | None = None
    reward: dict[str, float | str] | None = None
    note: str | None = None


@dataclass(frozen=True)
class Tracer:
    store: str | None
    given: Release | None
    """The release for calls that don't name their own release."""
    strict: bool = False
    opens_think: bool = False
    scorers: Sequence[OwnScorer] = ()
    """The scorer files that the user named. A file that only the store names is never run."""

    def trace(self, calls: Sequence[Call]) -> list[TracedRollout]:
        """The results keep the order of the calls. Each release is read once."""
        if self.given is None and not any(map(_own_release, calls)) and calls:
            raise UsageError("Name the release: these calls don't say which one they came from.")
        groups: dict[str | None, list[Call]] = defaultdict(list)
        for call in dict.fromkeys(calls):
            groups[_own_release(call)].append(call)
        found: dict[Call, list[TracedRollout]] = {}
        for label, group in groups.items():
            try:
                release = self._release(label)
            except DataError as error:  # The calls of other releases can still be traced.
                found |= {call: [TracedRollout(call=call, note=str(error))] for call in group}
            else:
                found |= self._trace_in(release, group)
        return [traced for call in calls for traced in found[call]]

    def _release(self, label: str | None) -> Release:
        """A call's own release wins: `latest` may have moved since the run."""
        if self.given and label in (None, self.given.label):
            return self.given
        if label is None:
            raise DataError("This call doesn't say which release it came from. Name one.")
        return open_release(self.store, label)

    def _trace_in(self, release: Release, calls: list[Call]) -> dict[Call, list[TracedRollout]]:
        by_key: dict[object, list[Call]] = defaultdict(list)
        for call in calls:
            by_key[call.row_id if call.sample_index is None else call.sample_index].append(call)
        found: dict[Call, list[TracedRollout]] = defaultdict(list)
        splits = {split for call in calls for split in _splits_of(call, release)}
        scorer = RowScorer(release, self.scorers, strict=self.strict, opens_think=self.opens_think)
        for row in _rows(release, splits, set(by_key)):
            info = row["extra_info"]
            for call in by_key.get(info["index"], []) + by_key.get(info["row_id"], []):
                if info["split"] in _splits_of(call, release) and _agrees(call, row):
                    found[call].append(_traced(release, scorer, call, row))
        missing = [call for call in calls if call not in found]
        return found | {
            call: [TracedRollout(call=call, release=release.label, note=note)]
            for call, note in _why_missing(release, missing).items()
        }


def _traced(release: Release, scorer: RowScorer, call: Call, row: Row) -> TracedRollout:
    info, reward, note = row["extra_info"], None, None
    if call.response is not None and not (note := _why_unscored(scorer, info["scorer"])):
        try:
            reward = scorer.score(row, call.response)
        except ScorerError as error:
            note = f"Not scored: {error}"
    upstream = _upstream(info["origin"], release.manifest.inputs)
    return TracedRollout(
        call=call, release=release.label, row=row, upstream=upstream, reward=reward, note=note
    )


def _why_unscored(scorer: RowScorer, name: str) -> str | None:
    if (kind := kind_for(name)).left_to:
        return "Not scored here: only verl can score this row."
    if kind.is_built_in and (kind.runs_code or kind.calls_model):
        return f"Not scored here: the {name} scorer would run the response, or ask a model."
    return (reason := scorer.why_not(name)) and f"Not scored: {reason}"


def _own_release(call: Call) -> str | None:
    """Files that rlprep didn't write may use `dataset_version` for any text."""
    with suppress(ValueError):
        if call.dataset_version and "@" in call.dataset_version:
            split_release(call.dataset_version)
            return call.dataset_version
    return None


def _splits_of(call: Call, release: Release) -> list[str]:
    if call.split:
        return [call.split]
    splits = list(release.manifest.splits)
    if call.is_validation is None:
        return splits
    if call.is_validation:  # With no evaluation split, verl is given training files to validate on.
        return [split for split in splits if split not in release.train_splits] or splits
    return release.train_splits


def _agrees(call: Call, row: Row) -> bool:
    """An index alone could name a row of another dataset in the same run."""
    return (
        call.row_id in (None, row["extra_info"]["row_id"])
        and call.data_source in (None, row["data_source"])
        and (
            call.row_id is not None
            or call.ground_truth in (None, row["reward_model"]["ground_truth"])
        )
    )


def _rows(release: Release, splits: set[str], keys: set[object]) -> Iterator[Row]:
    """Yield the rows whose index or `row_id` is among the keys. Images are left out."""
    for name, split in release.manifest.splits.items():
        for file in parquet_files(release, split.shards if name in splits else ()):
            columns = [column for column in file.schema_arrow.names if column != "images"]
            for group in range(file.num_row_groups):
                ids = file.read_row_group(group, ["extra_info.index", "extra_info.row_id"])
                pairs = zip(*ids.flatten().to_pydict().values(), strict=True)
                if places := [n for n, pair in enumerate(pairs) if not keys.isdisjoint(pair)]:
                    yield from file.read_row_group(group, columns).take(places).to_pylist()


def _upstream(origin: str, inputs: Sequence[Input]) -> Upstream:
    dataset, config, split, row = origin.rsplit(":", 3)
    # A release in a mix often has its source's name, and is listed beside that source.
    sources = (i for i in inputs if i.kind != "release")
    pinned = next((i for i in sources if (i.dataset, i.config) == (dataset, config)), None)
    commit, location = (pinned.commit, pinned.location) if pinned else (None, None)
    return Upstream(
        dataset=dataset, config=config, split=split, row=int(row), commit=commit, location=location
    )


def _why_missing(release: Release, calls: Sequence[Call]) -> dict[Call, str]:
    indexes = {call.sample_index for call in calls}
    rejected = [row for row in read_rejected(release)[1] if row["row"] in indexes] if calls else []
    notes = {}
    for call in calls:
        if call.sample_index is None and call.row_id is None:
            notes[call] = (
                "This call has no row_id, and its sample_index is not an exact whole number. A "
                "spreadsheet may have rounded it: export the calls as JSON Lines."
            )
            continue
        keys = ("split", "sample_index", "row_id", "data_source", "ground_truth")
        what = ", ".join(f"{k} {v!r}" for k in keys if (v := getattr(call, k)) is not None)
        notes[call] = f"{release.label} has no row with {what}." + "".join(
            f" Its {row['split']} row {row['row']} is rejected, {row['reason']}: {row['detail']}."
            for row in rejected
            if row["row"] == call.sample_index and row["split"] in _splits_of(call, release)
        )
    return notes
