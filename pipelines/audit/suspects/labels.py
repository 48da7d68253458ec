"""Rows whose samples agree on another answer than the label."""

import re
from collections import Counter
from dataclasses import dataclass

from rlprep.pipelines.audit.suspects.findings import (
    Sample,
    Suspect,
    ending,
    quoted,
    suspect,
    truth_of,
)
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.source import Record
from rlprep_verl import ScorerError
from rlprep_verl.labels import PLACES
from rlprep_verl.notation.numerals import NUMERAL
from rlprep_verl.registry import read_meta

_FORMULA = re.compile(r"\$([^$]+)\$|\\\((.+?)\\\)")
_GIVES_UP = re.compile(
    r"\b(?:I (?:do not|don.t|cannot|can.t)|not sure|unable to|not enough information)\b", re.I
)
# Comparing two answers may take a worker, so the work for one sample has a limit.
_MAX_COMPARISONS = 16


@dataclass(frozen=True)
class Agreement:
    """With 4 samples, 3 must agree and none give the label. With 8, it is 5 and at most 1."""

    min_votes: int = 3
    min_share: float = 0.6
    max_label_share: float = 0.2

    def is_met(self, votes: int, for_label: int, voters: int) -> bool:
        enough = max(self.min_votes, self.min_share * voters)
        return votes >= enough and for_label <= self.max_label_share * voters


class Ballot:
    """One row's votes. Two answers are one if the scorer pays the one with the other as label."""

    def __init__(self, row: Record, scorer: RowScorer) -> None:
        self._row, self._scorer = row, scorer
        self._kind = kind_for(row["extra_info"]["scorer"])
        self._read_as: dict[str, str | None] = {}
        self._examples: dict[str, str] = {}
        self.votes: Counter[str] = Counter()
        self.for_label = 0
        self.is_open = self._kind.reads_short_answer
        """Only a short answer can be tried as the label."""

    @property
    def voters(self) -> int:
        return self.votes.total() + self.for_label

    @property
    def lead(self) -> float:
        """How strong a doubt is, for ranking. The extra voter puts 8 of 8 above 4 of 4."""
        return (max(self.votes.values(), default=0) - self.for_label) / (self.voters + 1)

    def add(self, sample: Sample) -> None:
        if not self.is_open or sample.is_cut_off or not sample.answer:
            return
        if sample.is_right:
            self.for_label += 1
            return
        if sample.answer not in self._read_as:
            self._read_as[sample.answer] = self._choice(sample)
        if answer := self._read_as[sample.answer]:
            self.votes[answer] += 1
            self._examples.setdefault(answer, ending(sample.response))

    def doubt(self, agreement: Agreement) -> Suspect | None:
        for answer, votes in self.votes.most_common(1):
            if agreement.is_met(votes, self.for_label, self.voters):
                evidence = (
                    f"{votes} of {self.voters} samples answer {self._shown(answer)}, and "
                    f"{self.for_label or 'none'} the label {self._shown(truth_of(self._row))}. "
                    f"One ends: {self._examples[answer]}"
                )
                return suspect(self._row, "label", evidence, answer)
        return None

    def _choice(self, sample: Sample) -> str | None:
        """An earlier answer, or else the shortest part of this one that could be the label."""
        if _GIVES_UP.search(sample.answer):
            return None
        earlier = [answer for answer, _ in self.votes.most_common(_MAX_COMPARISONS)]
        parts = [found[0].replace("$", "") for found in NUMERAL.finditer(sample.answer)]
        parts += [found[1] or found[2] for found in _FORMULA.finditer(sample.answer)]
        own = sorted(dict.fromkeys([*parts[:1], *parts[-2:], sample.answer]), key=len)
        return next((each for each in earlier + own if self._pays(each, sample.response)), None)

    def _pays(self, label: str, response: str) -> bool:
        relabelled = self._row | {"reward_model": {"ground_truth": label}}
        try:
            return self._scorer.score(relabelled, response)["acc"] == 1
        except ScorerError:  # The scorer takes no such label.
            return False

    def _shown(self, answer: str) -> str:
        """A letter says nothing without its option's text."""
        options = read_meta(self._row["extra_info"]["meta"]).get("options")
        place = PLACES.get(answer) if self._kind.has_options else None
        if isinstance(options, list) and place is not None and place < len(options):
            return f"{answer} ({quoted(str(options[place]))})"
        return quoted(answer)
