"""Tasks whose right response calls tools, or rightly calls none."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.sample import Guess, Sample, cell, mostly
from rlprep.schemas.row_rules import TRUTH, Rule
from rlprep_verl import compute_score
from rlprep_verl.calls.matching import example
from rlprep_verl.calls.reading import Call, loads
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

    def rules(self, truth: pl.Expr, meta: pl.Expr) -> tuple[Rule, ...]:
        name = truth.str.json_path_match("$[0].name")
        prompt = pl.when(name.is_not_null()).then("prompt")
        text = prompt.list.eval(pl.element().struct["content"]).list.join("\n")
        message = "doesn't name the tool that is to be called. Give its column as `tool_schemas`"
        is_named = text.str.contains(name, literal=True).fill_null(True)
        return (Rule("prompt_offers_the_tool", "prompt", message, is_named, rejects=False),)

    def answer(self, column: AnswerColumn) -> Answer:
        cell = column.json() if column.json else super().answer(column).ground_truth
        read = cell.map_elements(_text_or_fault, return_dtype=pl.String)
        is_read = read.str.starts_with("[")
        return Answer(pl.when(is_read).then(read), pl.when(~is_read).then(read))

    def recognise(self, sample: Sample) -> Guess | None:
        tools = sample.holding(sample.named("tools|functions?"), lambda v: str(v)[0] in "[{")
        keys = {"scorer": self.name, "tool_schemas": tools}
        answer = sample.keys.get("answer", "")
        # A closing reply has its calls beside its content.
        columns = sample.named("expected_action|answers?|tool_calls|ground_truth")
        columns += [answer.removesuffix(".content")]
        columns = [name for name in columns if any(map(_calls, sample.values(name)))]
        if not (column := sample.holding(columns, lambda value: _calls(value) is not None)):
            advice = (
                f"The rows offer tools in {tools!r}, but no column holds the right calls. If they "
                "are in another file, as BFCL's are, join the two or use the built-in source."
            )
            return Guess(keys, {"answer": advice}) if tools and not answer else None
        result = Guess(keys | {"answer": column})
        calls = [(row, call) for row in sample.rows for call in _calls(cell(row, column)) or ()]
        are_named = mostly(calls, lambda pair: pair[1]["name"] in sample.prompt_text(pair[0]))
        if not (tools or are_named):
            result.open["question"] = (
                "The prompt doesn't name the tools that the answers call. Name the column that "
                "lists them in `tool_schemas`, or describe them in `system`."
            )
        are_structs = not any(isinstance(value, str) for value in sample.values(column))
        if are_structs and any(None in call["arguments"].values() for _, call in calls):
            result.open["answer"] = (
                f"Must a call give the null arguments in {column!r}? Parquet adds those of other "
                "rows to a struct. If it did, keep the calls as JSON text."
            )
        return result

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
        if refusal := self.why_refused(data_source, fields := read_meta(meta), reference):
            return refusal
        names = {call["name"] for call in expected_calls(reference)}
        if (offered := offered_tools(fields)) is not None and (unknown := names - offered):
            return f"the right call is to {min(unknown)[:100]!r}, which meta.tools doesn't offer"
        response, info = self.right_answer(reference), {"scorer": self.name, "meta": fields}
        if compute_score(data_source, response, reference, info)["score"] != 1:
            return f"the {self.name} scorer gives the right response 0: {response[:100]!r}"
        return None


def _calls(truth: object) -> list[Call] | None:
    with suppress(ValueError, RecursionError):
        return expected_calls(truth)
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
