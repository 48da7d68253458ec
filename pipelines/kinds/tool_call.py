"""Tasks whose right response calls tools, or rightly calls none."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.schemas.row_rules import TRUTH
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.calls.matching import example
from rlprep_verl.calls.reading import loads
from rlprep_verl.calls.truths import expected_calls, offered_tools
from rlprep_verl.registry import read_meta


class ToolCall(Kind):
    name = "tool_call"
    ability = "tool_use"
    reads_structures = True

    @property
    def instruction(self) -> None:
        """The system message that lists the tools also says how to call them."""
        return None

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """The order of calls and of keys makes no other answer, but spaces in a value do."""
        return question, pl.col("ground_truth").map_elements(_in_order, return_dtype=pl.String)

    def answer(self, column: AnswerColumn) -> Answer:
        cell = column.json() if column.json else super().answer(column).ground_truth
        read = cell.map_elements(_text_or_fault, return_dtype=pl.String)
        is_read = read.str.starts_with("[")
        return Answer(pl.when(is_read).then(read), pl.when(~is_read).then(read))

    def from_text(self, truth: str) -> object:
        return _normalised(truth)

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        return _normalised(truth), None

    def right_answer(self, reference: str) -> str:
        calls = example(expected_calls(reference))
        # The escape keeps a value such as `</think>` from being read as a token of the model's.
        texts = (json.dumps(call).replace("<", "\\u003c") for call in calls)
        blocks = "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in texts)
        return blocks or "None of the tools suits this request."

    def self_check(self, cases: pl.DataFrame, data_source: str) -> pl.Series:
        """Each row is checked, since rows with one ground truth may offer different tools."""
        rows = cases.select("meta", "ground_truth").iter_rows()
        return pl.Series([self.why_unscorable(data_source, *row) for row in rows], dtype=pl.String)

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        info = {"scorer": self.name, "meta": (fields := read_meta(meta))}
        try:
            compute_score(data_source, "", reference, info)
        except ScorerError as error:
            return f"the {self.name} scorer refuses it: {error}"
        names = {call["name"] for call in expected_calls(reference)}
        if (offered := offered_tools(fields)) is not None and (unknown := names - offered):
            return f"the right call is to {min(unknown)[:100]!r}, which meta.tools doesn't offer"
        response = self.right_answer(reference)
        if compute_score(data_source, response, reference, info)["score"] != 1:
            return f"the {self.name} scorer gives the right response 0: {response[:100]!r}"
        return None


def _normalised(truth: object) -> str:
    try:
        text = json.dumps(expected_calls(truth), ensure_ascii=False, separators=(",", ":"))
        text.encode()  # A lone surrogate can't be stored.
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{TRUTH} is no list of tool calls: {error}") from None
    return text


def _text_or_fault(cell: str) -> str:
    try:
        return _normalised(cell)
    except ValueError as error:
        return str(error)


def _in_order(truth: str) -> str:
    """Rows of other kinds in the batch pass through here too."""
    try:
        calls = loads(truth)
    except ValueError:
        return truth
    if not isinstance(calls, list):
        return truth
    return "\n".join(sorted(json.dumps(call, sort_keys=True) for call in calls))


KIND = ToolCall()
