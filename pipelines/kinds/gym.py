"""Puzzles of the package reasoning-gym. The ground truth is the package's entry, as JSON."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind, unquoted
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.puzzles.entry import entry_of, fault_of, require_package
from rlprep_verl.puzzles.guards import PACKAGE, VERSION
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import answer_format

_CHECK_SECONDS = 60  # A busy machine must not change which rows are published.


def _normalised(truth: str) -> str:
    """An entry that can't be read stays as it is, and the self-check says why."""
    try:
        return json.dumps(entry_of(truth))
    except ScorerError:
        return truth


def check_installed() -> None:
    try:
        require_package()
    except ScorerError as error:
        raise UsageError(str(error)) from None


class Gym(Kind):
    name = "gym"
    ability = "puzzle"
    reads_structures = True
    answer_fields = ("answer", "metadata")
    training_note = f"Puzzles need {PACKAGE}=={VERSION} on every node: install the extra `gym`."

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """The rest of an entry, such as its number, doesn't make it another answer."""
        return question, pl.col("ground_truth").str.json_path_match("$.answer").fill_null("")

    def answer(self, column: AnswerColumn) -> Answer:
        text = unquoted(column.json()) if column.json else column.text(pl.String)
        return Answer(text.map_elements(_normalised, return_dtype=pl.String))

    def recognise(self, sample: Sample) -> Guess | None:
        def names_a_puzzle(value: object) -> bool:
            return "source_dataset" in str(value)

        if sample.holding(["metadata"], names_a_puzzle):
            fields = {field: field for field in self.answer_fields}
            return Guess({"scorer": self.name, "answer": None, "answer_fields": fields})
        columns = [sample.keys.get("answer"), *sample.named("ground_truth|entry")]
        column = sample.holding(columns, names_a_puzzle)
        return Guess({"scorer": self.name, "answer": column}) if column else None

    def from_text(self, truth: str) -> object:
        return _normalised(truth)

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        return _normalised(json.dumps(truth, default=str)), None

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        def is_paid(answer: str) -> bool:
            response = TEMPLATES[answer_format(data_source, self.name, meta)].format(answer)
            info = {"scorer": self.name, "meta": meta}
            result = compute_score(data_source, response, reference, info, timeout=_CHECK_SECONDS)
            return result["score"] == 1

        check_installed()
        try:
            fault = fault_of(entry_of(reference), is_paid)
        except ScorerError as error:
            return self.refusal(error)
        return fault and f"the {self.name} scorer {fault}"


KIND = Gym()
