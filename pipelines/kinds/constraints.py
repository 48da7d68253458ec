"""Prompts with instructions that a program can verify, in IFEval's form."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.sample import Guess, Sample, cell
from rlprep.pipelines.read.formats.values import as_json, parsed_list
from rlprep.schemas.row_rules import TRUTH
from rlprep_verl import ScorerError
from rlprep_verl.constraints.language import MissingExtraError
from rlprep_verl.constraints.truth import FIELDS, constraints_of, parsed


class Constraints(Kind):
    name = "constraints"
    ability = "instruction_following"
    reads_structures = True
    answer_fields = FIELDS
    training_note = (
        "Constraints on language or case need rlprep-verl[constraints] on every node, and your "
        "own kinds need their package there."
    )

    @property
    def instruction(self) -> str | None:
        """The prompt states the constraints, and any addition could contradict them."""
        return None

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """The order of constraints doesn't count. One prompt with other ones is a conflict."""
        truth = pl.when(pl.col("scorer") == self.name).then("ground_truth")
        return question, truth.map_elements(_unordered, return_dtype=pl.String)

    def answer(self, column: AnswerColumn) -> Answer:
        return Answer(ground_truth(column.json_or_text()))

    def recognise(self, sample: Sample) -> Guess | None:
        result, truths = Guess({"scorer": self.name}), []
        if named := sample.named(FIELDS[0]):
            fields = {field: named[0][: -len(FIELDS[0])] + field for field in FIELDS}
            result.keys |= {"answer": None, "answer_fields": fields}
            truths = [{k: cell(row, c) for k, c in fields.items()} for row in sample.rows]
        elif column := sample.holding([sample.keys.get("answer")], lambda v: FIELDS[0] in str(v)):
            truths = sample.values(column)
        faults = []
        for truth in truths:
            try:
                constraints_of(_normalised(json.dumps(truth, default=str)) or "")
            except ScorerError as error:
                faults.append(str(error))
        if faults:
            result.open["scorer"] = (
                f"The {self.name} scorer refuses {len(faults)} of the first {len(truths)} rows: "
                f"{faults[0]} Choose it once that is mended, or to drop such rows."
            )
        return result if truths else None

    def from_text(self, truth: str) -> object:
        return _normalised(truth)

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        fields = truth.items() if isinstance(truth, Mapping) else ()
        rest = {name: value for name, value in fields if name not in FIELDS}
        return _normalised(as_json(truth, TRUTH)), rest or None

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        """No right response can be derived, so only the kinds and their arguments are checked."""
        try:
            constraints_of(reference)
        except MissingExtraError as error:
            raise UsageError(str(error)) from None
        except ScorerError as error:
            return self.refusal(error)
        return None


def ground_truth(given: pl.Expr) -> pl.Expr:
    """One spelling for JSON text with `instruction_id_list` and `kwargs`."""
    return given.map_elements(_normalised, return_dtype=pl.String)


def _normalised(text: str) -> str | None:
    """What can't be read stays as it is, and the self-check then says what is wrong with it."""
    if (truth := _decoded(text)) is None:
        return None
    with suppress(ScorerError, ValueError, TypeError):
        if isinstance(truth, dict):
            truth = {field: _decoded(truth.get(field)) for field in FIELDS}
            if isinstance(truth["kwargs"], list):
                truth["kwargs"] = list(map(_decoded, truth["kwargs"]))
        kinds, kwargs = zip(*parsed(truth), strict=True)
        ordered = [dict(sorted(arguments.items())) for arguments in kwargs]
        return as_json(dict(zip(FIELDS, (kinds, ordered), strict=True)), TRUTH)
    return text


def _decoded(value: object) -> object:
    """A cell may hold JSON as text, or a Python literal, as pandas writes it to CSV."""
    if not isinstance(value, str):
        return value
    try:
        return _decoded(json.loads(value))
    except (ValueError, RecursionError):
        return parsed_list(value) or value


def _unordered(truth: str) -> str:
    with suppress(ScorerError):
        return "\n".join(sorted(json.dumps(each, sort_keys=True) for each in parsed(truth)))
    return truth


KIND = Constraints()
