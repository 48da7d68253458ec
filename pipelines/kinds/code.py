"""Programming problems, whose responses are run against tests in a sandbox."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.code_cases import PARSE_ERRORS, checks_in
from rlprep.pipelines.kinds.code_columns import code_columns
from rlprep.pipelines.kinds.code_shapes import ground_truth, read_tests
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep.schemas.row_rules import TRUTH, Rule

INSTRUCTION = "Solve this in Python, and end with the whole solution in one ```python block."


def with_starter_code(question: pl.Expr, starter: pl.Expr, tests: pl.Expr) -> pl.Expr:
    """The question, followed by how the tests will call the solution."""
    name = tests.str.extract(r'"fn_name\\?": ?\\?"(\w+)')
    how = (
        pl.when(starter.str.contains(r"\S"))
        .then("Start from this code:\n\n```python\n" + starter.str.strip_chars() + "\n```")
        .when(name.is_not_null())
        .then("The tests call the function `" + name + "`.")
        .otherwise(pl.lit("Read standard input, and write to standard output."))
    )
    return question + "\n\n" + how + "\n\n"


class Code(Kind):
    name = "code"
    ability = "code"
    reads_structures = True
    runs_code = True
    answer_fields = ("test", "entry_point")
    training_note = (
        "Code rows run in a sandbox. Install bubblewrap on every node, or give the reward "
        "function a `sandbox_fusion_url`."
    )

    @property
    def instruction(self) -> str:
        return INSTRUCTION

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """Other tests are not another answer, so the question alone decides.

        The layout of the code in a question is part of any row's context (`rows/context.py`).
        """
        # The two must differ, since `curate/duplicates.py` joins their hashes by XOR.
        return question, "tests of " + question

    def rules(self, truth: pl.Expr, meta: pl.Expr) -> tuple[Rule, ...]:
        is_object = truth.str.contains(r"^\s*\{").fill_null(True)
        return (Rule("truth_holds_tests", TRUTH, "is not a JSON object of tests", is_object),)

    def answer(self, column: AnswerColumn) -> Answer:
        return read_tests(column.json_or_text())

    def recognise(self, sample: Sample) -> Guess | None:
        if found := code_columns(sample):
            found.keys["scorer"] = self.name
        return found

    def from_text(self, truth: str) -> object:
        return ground_truth(truth)

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        return ground_truth(dict(truth) if isinstance(truth, Mapping) else truth), None

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        """None if the scorer can read the tests, and each can fail. Nothing is run."""
        if refusal := self.why_refused(data_source, meta, reference):
            return refusal
        try:
            for number, program in enumerate(json.loads(reference).get("assert_case") or (), 1):
                if not any(checks_in(program)):
                    return f"test {number} can't fail: it runs no assertion that could be false"
        except PARSE_ERRORS as error:
            return f"its tests can't be read as Python: {error}"
        return None


KIND = Code()
