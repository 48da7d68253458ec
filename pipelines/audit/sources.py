"""Auditing each data source of a release, from one pass over its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from pydantic import BaseModel

from rlprep.pipelines.audit.blind import BlindTrial, Earned, is_costly
from rlprep.pipelines.audit.responses import LONGEST_OPTION, answer_of, options_of
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.source import Record
from rlprep.pipelines.store.frames import row_groups
from rlprep.pipelines.store.release import Release
from rlprep.pipelines.unfit.detect import first_unfit_kind, has_images
from rlprep.pipelines.unfit.skew import FEWEST_ROWS, even_guess, exceeds
from rlprep.schemas.row import row_schema
from rlprep_verl import ScorerError

_ROWS_OF_A_SOURCE = 1000
_ROWS_IN_ALL = 2000
_MARGIN = 0.05
# A response that can never be right needs attention once this share of rows pays it.
_NEVER_RIGHT_SHARE = 0.01
_GROUP = ("data_source", "scorer")


class SourceAudit(BaseModel):
    """The rows that share a data source and a scorer. All shares are of the `sampled` rows."""

    data_source: str
    scorer: str
    rows: int
    sampled: int
    unfit: dict[str, int]
    """Counts among all of its rows. A row counts under the first kind that it shows."""
    chance: float
    """What an even guess among a row's options, or else among the sample's answers, would earn."""
    answers: dict[str, float]
    """The shares of the commonest answers."""
    positions: dict[str, float]
    """For rows with options, how often each letter is right."""
    blind: dict[str, Earned] = {}
    not_scored: str | None = None
    attention: list[str] = []


def audit_sources(
    release: Release, splits: Sequence[str], scorer: RowScorer, size: int | None
) -> list[SourceAudit]:
    """`size` is the number of rows to sample from each source. Memory holds only the samples."""
    each = _ROWS_IN_ALL // max(1, len(release.manifest.scorers))
    usual = max(FEWEST_ROWS, min(_ROWS_OF_A_SOURCE, each))
    costly = [name for name in release.manifest.scorer_names if is_costly(kind_for(name))]
    most = (
        pl.when(pl.col("scorer").is_in(costly)).then(size or FEWEST_ROWS).otherwise(size or usual)
    )
    shards = [shard for split in splits for shard in release.split(split).shards]
    counts: dict[tuple[str, ...], Counter[str | None]] = {}
    rng, kept = np.random.default_rng(0), pl.DataFrame()
    for group in row_groups(release, shards, row_schema(release.manifest.features)):
        rows = group.with_columns(
            pl.col("extra_info").struct.field("question", "scorer"),
            pl.col("reward_model").struct["ground_truth"],
            has_images=has_images(group),
            draw=rng.random(group.height),
        ).drop("images", strict=False)
        marked = rows.select(*_GROUP, unfit=first_unfit_kind(rows))
        for *key, kind, count in marked.group_by(*_GROUP, "unfit").len().iter_rows():
            counts.setdefault(tuple(key), Counter())[kind] += count
        kept = pl.concat([kept, rows]) if kept.width else rows
        kept = kept.filter(pl.col("draw").rank("ordinal").over(_GROUP) <= most)
        # Filtered text still refers to the buffers that it came from, unless it is copied.
        kept = pl.DataFrame(kept.to_arrow(compat_level=pl.CompatLevel.oldest()))
    samples = kept.sort("draw").partition_by(*_GROUP, as_dict=True) if counts else {}
    return [_audited(samples[key].to_dicts(), counts[key], scorer) for key in sorted(counts)]


def _audited(rows: list[Record], counts: Counter[str | None], scorer: RowScorer) -> SourceAudit:
    kind = kind_for(rows[0]["scorer"])
    answers = Counter(filter(None, (answer_of(row, kind) for row in rows)))
    options = [options_of(row) for row in rows]
    guess = even_guess(len(answers)) if answers else 0
    letters = Counter(
        letter
        for row, offered in zip(rows, options, strict=True)
        for letter in answer_of(row, kind).split(", ")
        if letter in offered
    )
    source = SourceAudit(
        data_source=rows[0]["data_source"],
        scorer=kind.name,
        rows=counts.total(),
        sampled=len(rows),
        unfit={name: counts[name] for name in sorted(filter(None, counts))},
        chance=sum(1 / len(each) if each and letters else guess for each in options) / len(rows),
        answers={a: count / len(rows) for a, count in answers.most_common(5)},
        positions={letter: letters[letter] / len(rows) for letter in sorted(letters)},
        not_scored=scorer.why_not(kind.name),
    )
    trial = BlindTrial(rows, kind, scorer)
    try:
        source.blind = {} if source.not_scored else trial.run()
    except ScorerError as error:
        source.not_scored = str(error)
    source.attention = [*_attention(source), *(trial.faults.values() if source.blind else ())]
    return source


def _attention(source: SourceAudit) -> Iterator[str]:
    """A scorer is blamed only for what the commonest answer would not earn by being right."""
    chance = f"where chance is {source.chance:.1%}"
    answer, commonest = next(iter(source.answers.items()), ("", 0.0))
    for name, earned in source.blind.items():
        usual = source.chance if name == LONGEST_OPTION else max(source.chance, commonest)
        if earned.is_never_right:
            is_paid = earned.share >= _NEVER_RIGHT_SHARE
        else:
            is_paid = exceeds(earned.share, usual, source.sampled, _MARGIN)
        if is_paid:
            example = f" Example: {earned.example!r}" if earned.example else ""
            yield f"{earned.share:.1%} of rows reward '{name}', {chance}.{example}"
    if source.sampled >= FEWEST_ROWS and exceeds(commonest, source.chance, source.sampled, _MARGIN):
        remedy = "Set shuffle_options." if source.positions else "Check the answers."
        yield f"The answer is {excerpt(answer)!r} in {commonest:.1%} of rows, {chance}. {remedy}"
