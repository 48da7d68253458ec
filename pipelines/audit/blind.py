"""Scoring the responses that solve nothing on the rows of one source."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from rlprep.pipelines.audit.grammar import blind_responses
from rlprep.pipelines.audit.responses import Strategy, always, answer_of, strategies
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.prompts import asked_format
from rlprep.pipelines.source import Record
from rlprep_verl import ScorerError
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import answer_format

_GRAMMAR_RESPONSES = 120
_SCREENED_ROWS = 8
_FINALISTS = 3
# A strategy is given up after this many faults of the scorer.
_MOST_TIMEOUTS = 3
_MOST_FAILURES = 50


class Earned(BaseModel):
    share: float
    """The share of the sampled rows that gave more than their scorer's lowest score."""
    mean_score: float
    example: str
    """The start of a response that was paid, or else of one that was tried."""
    row_id: str
    is_never_right: bool


def is_costly(kind: Kind) -> bool:
    """Whether each response starts a sandbox or asks a model."""
    return kind.is_built_in and (kind.runs_code or kind.calls_model)


@dataclass
class BlindTrial:
    rows: Sequence[Record]
    kind: Kind
    scorer: RowScorer
    faults: dict[str, str] = field(default_factory=dict)
    """The first failure and the first timeout of the scorer."""

    def run(self) -> dict[str, Earned]:
        """Raises `ScorerError` if the scorer can't work here, so that an outage is never a 0."""
        template = self._own_template() if self.kind.is_own else None

        def written(row: Record, answer: str) -> str:
            return (template or self._asked(row)).format(answer)

        best: dict[str, Earned] = {}
        for strategy in [*strategies(self.rows, self.kind, written), *self._grammar()]:
            earned = self._earned(strategy, self.rows)
            if earned and (strategy.name not in best or earned.share > best[strategy.name].share):
                best[strategy.name] = earned
        if not best:
            raise ScorerError(" ".join(self.faults.values()))
        return dict(sorted(best.items(), key=lambda item: -item[1].share))

    def _asked(self, row: Record) -> str:
        if self.kind.is_built_in:
            meta = row["extra_info"]["meta"]
            return TEMPLATES[answer_format(row["data_source"], self.kind.name, meta)]
        asked = asked_format("\n".join(message["content"] for message in row["prompt"]))
        return TEMPLATES[asked] if asked else "{}"

    def _own_template(self) -> str | None:
        """The format in which a user's scorer pays right answers best. None is the prompt's."""

        def mean_score(template: str | None) -> float:
            strategy = Strategy(
                "", lambda r: (template or self._asked(r)).format(answer_of(r, self.kind))
            )
            earned = self._earned(strategy, self.rows[:_SCREENED_ROWS])
            return earned.mean_score if earned else float("-inf")

        return max([None, "{}", *TEMPLATES.values()], key=mean_score)

    def _grammar(self) -> list[Strategy]:
        """Try every response on a few rows, and return those that are paid most."""

        def share(strategy: Strategy) -> float:
            earned = self._earned(strategy, screened)
            return earned.share if earned else 0

        if is_costly(self.kind):
            return []
        # A fixed response is likeliest to be paid by a row with a common answer.
        answers = [answer_of(row, self.kind) for row in self.rows]
        common = [self.rows[answers.index(a)] for a, _ in Counter(answers).most_common(4)]
        screened = [*self.rows[:_SCREENED_ROWS], *common]
        responses = blind_responses(_GRAMMAR_RESPONSES, seed=0)
        found = [Strategy("blind grammar", always(each.response)) for each in responses]
        return sorted(found, key=share, reverse=True)[:_FINALISTS]

    def _earned(self, strategy: Strategy, rows: Sequence[Record]) -> Earned | None:
        """None if no row scored a response. After too many failures, only the rows so far count."""
        lowest = self.scorer.score_range(self.kind.name)[0]
        examples: dict[bool, tuple[str, str]] = {}  # The key is whether the response was paid.
        scores, timeouts, failures = [], 0, 0
        for row in rows:
            scores.append(lowest)
            if (response := strategy.respond(row)) is None:
                continue
            row_id = row["extra_info"]["row_id"]
            try:
                result = self.scorer.score(row, response)
            except ScorerError as error:
                if not self.kind.is_own:
                    raise
                failures += 1
                cause = excerpt(str(error).strip().rpartition("\n")[2], 300).rstrip(".")
                self._note("fails, which would stop a run,", response, f"{row_id}: {cause}")
            else:
                scores[-1] = float(result["score"])
                examples.setdefault(scores[-1] > lowest, (response, row_id))
                if result["timed_out"]:
                    timeouts += 1
                    self._note("times out", response, row_id)
            if timeouts == _MOST_TIMEOUTS or failures == _MOST_FAILURES:
                break
        if not examples:
            return None
        response, row_id = examples[max(examples)]
        return Earned(
            share=sum(score > lowest for score in scores) / len(scores),
            mean_score=sum(scores) / len(scores),
            example=excerpt(response, 60),
            row_id=row_id,
            is_never_right=strategy.is_never_right,
        )

    def _note(self, fault: str, response: str, row: str) -> None:
        self.faults.setdefault(
            fault, f"The scorer {fault} on {excerpt(response, 40)!r} for row {row}."
        )
