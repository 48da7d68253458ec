"""Rows that a model's rollouts give reason to doubt."""

import sqlite3
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

from rlprep.pipelines.audit.suspects.findings import Sample, Suspect, Suspects, quoted
from rlprep.pipelines.audit.suspects.joined import JoinedRollouts
from rlprep.pipelines.audit.suspects.labels import Agreement, Ballot
from rlprep.pipelines.audit.suspects.payments import Payments
from rlprep.pipelines.audit.suspects.rewards import RewardDifferences, run_verdict
from rlprep.pipelines.errors import counted, first_line, visible
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.source import Record
from rlprep.pipelines.staging import scratch_errors
from rlprep.pipelines.store.release import Release
from rlprep_verl import ScorerError

__all__ = ["Suspect", "Suspects", "find_suspects"]

_AGREEMENT = Agreement()
_MIN_HABIT_ROWS = 20


def find_suspects(
    release: Release, rollouts: Sequence[str], scorer: RowScorer, scratch: Path
) -> Suspects:
    """Each of `rollouts` is a file, a folder, a glob or a URL. Doubted labels come first."""
    try:
        with closing(sqlite3.connect(scratch / f"{uuid.uuid4().hex}.sqlite")) as db:
            db.execute("PRAGMA journal_mode = OFF")
            return _Audit(JoinedRollouts(release, rollouts, db, scratch), scorer, db).run()
    except sqlite3.OperationalError as error:
        with scratch_errors():
            raise OSError(str(error)) from error


class _Audit:
    def __init__(self, joined: JoinedRollouts, scorer: RowScorer, db: sqlite3.Connection) -> None:
        self._joined, self._scorer = joined, scorer
        self._payments, self._rewards = Payments(db), RewardDifferences()
        self._why_not = cache(scorer.why_not)
        self._unscored: Counter[str] = Counter()
        self._failures: dict[str, str] = {}

    def run(self) -> Suspects:
        labels, voted, too_few = [], 0, 0
        for position, row, samples in self._joined.by_row():
            ballot = Ballot(row, self._scorer)
            score_range = self._scorer.score_range(row["extra_info"]["scorer"])
            for sample in (self._scored(row, each) for each in samples):
                verdict = run_verdict(sample, score_range)
                ballot.add(sample)
                self._payments.add(position, row, sample, verdict)
                self._rewards.add(position, row, sample, verdict)
            voted += ballot.voters >= _AGREEMENT.min_votes
            too_few += ballot.is_open and ballot.voters < _AGREEMENT.min_votes
            if doubt := ballot.doubt(_AGREEMENT):
                labels.append((ballot.lead, doubt))
        doubts = [doubt for _, doubt in sorted(labels, key=lambda each: -each[0])]
        left_out, unscored = self._joined.left_out.items(), self._unscored.items()
        warnings = [f"Left out {counted(n, 'rollout')} {why}" for why, n in left_out]
        warnings += [f"Could not score {counted(n, 'rollout')}: {why}" for why, n in unscored]
        if too_few:
            warnings.append(
                f"The labels of {counted(too_few, 'row')} were not checked, since fewer than "
                f"{_AGREEMENT.min_votes} samples gave a whole answer. Sample more, or for longer."
            )
        for answer, rows in Counter(str(doubt.proposed) for doubt in doubts).most_common(1):
            if rows >= _MIN_HABIT_ROWS and 2 * rows > voted:
                doubts = [doubt for doubt in doubts if doubt.proposed != answer]
                warnings.append(
                    f"The model answers {quoted(answer)} against the label on {rows:,} of "
                    f"{voted:,} rows. That is taken for its habit, and those rows are not listed."
                )
        row_at = self._joined.rows.row
        others = [*self._payments.suspects(row_at), *self._rewards.suspects(row_at)]
        return Suspects(suspects=doubts + others, warnings=[visible(each) for each in warnings])

    def _scored(self, row: Record, sample: Sample) -> Sample:
        name = row["extra_info"]["scorer"]
        if not (why := self._why_not(name)):
            try:
                ours = self._scorer.score(row, sample.response)
            except ScorerError as error:  # One scorer's errors may each name their own row.
                why = self._failures.setdefault(name, first_line(error))
            else:
                if not ours["timed_out"]:
                    return replace(sample, ours=ours)
                why = f"the {name} scorer ran out of time."
        self._unscored[why] += 1
        return sample
