"""Shows the first rows of each split as a build would make them, without publishing anything."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, cast, get_args

from rlprep.pipelines.dataset.filters.where import Where
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds import is_installed, kind_for
from rlprep.pipelines.own_scorers.pin import as_option
from rlprep.pipelines.read.chunks import numbered_chunks
from rlprep.pipelines.source import Record, Transform
from rlprep.pipelines.stages.resolve import destination, open_members
from rlprep.pipelines.stages.validate import finish
from rlprep.pipelines.staging import scratch_folder
from rlprep.schemas.manifest import OwnScorer
from rlprep.schemas.recipe import Recipe
from rlprep_verl import ScorerError, compute_score

Status = Literal[
    "scores", "not_scored", "invalid", "unscorable", "filtered", "unfit", "banned", "removed"
]
Warn = Callable[[Iterable[str]], None]


@dataclass(frozen=True)
class PreviewRow:
    number: int
    status: Status
    detail: str
    row: Record
    """The row as published, but its optional columns are flat and its images are only sizes."""
    warnings: tuple[str, ...] = ()
    """What is odd about a row that is kept all the same."""


@dataclass(frozen=True)
class SplitPreview:
    dataset: str
    split: str
    rows: list[PreviewRow]


@dataclass(frozen=True)
class Preview:
    samples: list[SplitPreview]
    warnings: list[str]


def preview(recipe: Recipe, count: int) -> Preview:
    """Preview `count` rows a split. Curation steps are skipped, because they need all rows."""
    samples, tallies = [], Counter[str]()
    with scratch_folder() as scratch:
        members = open_members(recipe, scratch)
        warnings = [warning for member in members for warning in member.warnings]
        for member in members:
            for split in sorted(member.splits, key=lambda name: member.role(name) != "training"):
                published_as = destination(recipe, member, split)
                rows: list[PreviewRow] = []
                for batch in _first_drafts(member, split, count, scratch, warnings.extend):
                    tallies += batch.tallies
                    rows += _finished(member, batch, split, published_as)
                samples.append(SplitPreview(member.label, split, rows))
    try:
        wheres = (each for m in members for each in m.filters if isinstance(each, Where))
        warnings += [warning for where in wheres for warning in where.warnings(tallies)]
    except UsageError as error:
        # The rows that were not read may be different, so only a build can refuse.
        warnings.append(f"{error} Only the first rows were read.")
    return Preview(samples, list(dict.fromkeys(warnings)))


def first_rows(
    member: Member, split: str, published_as: str, count: int, scratch: Path, warn: Warn
) -> list[PreviewRow]:
    """`warn` is given the readers' warnings about each chunk that is read."""
    return [
        shown
        for batch in _first_drafts(member, split, count, scratch, warn)
        for shown in _finished(member, batch, split, published_as)
    ]


def _first_drafts(
    member: Member, split: str, count: int, scratch: Path, warn: Warn
) -> Iterator[Drafted]:
    """Reads file by file, because a chunk of several small files would download them all."""
    # A function costs time for each row. A transform gets whole batches, as it does in a build.
    seen, most = 0, None if isinstance(member.source.transform, Transform) else count
    for file in (file for file in member.input.files if file.split == split):
        for chunk in numbered_chunks([member.fetch(scratch, file)]):
            warn(chunk.warnings)
            for batch in member.drafts(replace(chunk, first_row=seen), most):
                upstream, drafts = (f.head(count - seen) for f in (batch.upstream, batch.drafts))
                yield replace(batch, first=seen, upstream=upstream, drafts=drafts)
                if (seen := seen + batch.drafts.height) >= count:
                    return


def _finished(
    member: Member, batch: Drafted, split: str, published_as: str
) -> Iterator[PreviewRow]:
    finished = finish(member, batch, split, published_as)
    verdicts = finished.keys.select("reason", "fault").iter_rows()
    rows = zip(finished.rows.to_dicts(), verdicts, strict=True)
    for place, (row, (reason, fault)) in enumerate(rows, start=batch.first):
        if row.get("images"):
            row["images"] = [{"size": len((i or {}).get("bytes") or b"")} for i in row["images"]]
        if fault:
            status = cast(Status, reason if reason in get_args(Status) else "removed")
            yield PreviewRow(place, status, fault, row)
        else:
            status, detail = _scoring(row, member.own_scorer)
            warnings = tuple(w for w, at in finished.warnings.items() if place - batch.first in at)
            yield PreviewRow(place, status, "; but the ".join([detail, *warnings]), row, warnings)


def _scoring(row: Record, own: OwnScorer | None) -> tuple[Status, str]:
    """Says how a row that a build would keep is scored."""
    info, truth = row["extra_info"], row["reward_model"]["ground_truth"]
    scorer = info["scorer"]
    kind = kind_for(scorer)
    if kind.reads_short_answer:
        return "scores", f"the {scorer} scorer gives its answer 1, and an empty response 0"
    if kind.is_built_in:
        checked = f"the {scorer} scorer accepts its ground truth"
        if kind.runs_code or kind.calls_model:
            untried = "no code was run" if kind.runs_code else "no model was asked"
            return "not_scored", f"{checked}, and {untried}"
        return "scores", f"{checked}, and gives an empty response 0"
    if kind.left_to:
        return "not_scored", f"left to {kind.left_to}"
    if not (own and own.file) and not is_installed(scorer):
        return "not_scored", f"the scorer {scorer!r} is not installed here"
    # Only its author knows what a right response looks like, so these are shown and not judged.
    try:
        score = partial(
            compute_score, row["data_source"], own_scorers=as_option([own] if own else [])
        )
        bare, empty = (score(response, truth, info) for response in (truth, ""))
    except ScorerError as error:
        return "not_scored", f"the {scorer} scorer fails: {error}"
    if bare["timed_out"] or empty["timed_out"]:
        return "not_scored", f"the {scorer} scorer timed out"
    if not truth:
        return "scores", f"the {scorer} scorer gives an empty response {empty['score']:g}"
    return "scores", (
        f"the {scorer} scorer gives the bare ground truth {bare['score']:g}, "
        f"and an empty response {empty['score']:g}"
    )
