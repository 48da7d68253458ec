"""Finds the columns of a programming problem, for `new dataset`."""

import builtins
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rlprep.pipelines.kinds.code_cases import PARSE_ERRORS, cases_of, is_python
from rlprep.pipelines.kinds.code_shapes import ground_truth
from rlprep.pipelines.kinds.sample import PROBES, Guess, Sample, as_template, cell, mostly

_TESTS = "tests?|test_(list|cases|code)|unit_tests|input_output"
_BESIDE_TESTS = "entry_point|fn_name|test_imports|test_setup_code"


def code_columns(sample: Sample) -> Guess | None:
    """The keys for rows with tests that can fail, in a column named for tests or as the answer."""
    named = sample.named(_TESTS)
    answer = sample.holding([sample.keys.get("answer")], _is_more_than_a_program)
    if not (column := next(iter(named), answer)):
        return None
    question = sample.keys.get("question") or next(iter(sample.named("text|description")), None)
    fields = {name.split(".")[-1].lower(): name for name in sample.named(_BESIDE_TESTS)}
    if "entry_point" in fields and sample.holding([question], _is_stub):
        fields["prompt"] = str(question)
    cells = {"tests": column} | fields
    truths = [_truth({k: cell(row, c) for k, c in cells.items()}) for row in sample.rows[:PROBES]]
    if 2 * sum(map(bool, truths)) <= len(truths):
        return None
    keys: dict[str, Any] = (
        {"answer": None, "answer_fields": cells} if fields else {"answer": column}
    )
    solutions = [*sample.named("(canonical_)?solution|code"), "solutions.0"]
    keys["solution"] = sample.holding(solutions, lambda value: isinstance(value, str))
    if question and (starter := sample.named("starter_code")):
        question = f"{as_template(question)}\n\nStart from this code:\n\n{{{starter[0]}?}}"
    result = Guess(keys | {"question": question})
    if len(named) > 1:
        result.open["answer"] = f"Which of {' and '.join(map(repr, named))} holds all the tests?"
    asked = map(replace(sample, keys=sample.keys | result.keys).prompt_text, sample.rows)
    pairs = [(truth, text) for truth, text in zip(truths, asked, strict=False) if truth]
    if question and not mostly(pairs, _names_the_function):
        if sample.holding([column], _has_test_to_show):
            shown = f"One of the tests is:\n\n```python\n{{{column}.0}}\n```"
            result.keys["question"] = f"{as_template(question)}\n\n{shown}"
        else:
            result.open["question"] = (
                "The tests call a function that the question doesn't name. Which column names it?"
            )
    return result


def _is_more_than_a_program(answer: object) -> object:
    """A program in a column of answers is more likely a solution, though it has assertions."""
    return not isinstance(answer, str) or re.match(r"\s*([\[{]|assert )", answer)


def _is_stub(question: object) -> bool:
    return isinstance(question, str) and "def " in question and is_python(question)


def _has_test_to_show(tests: object) -> bool:
    return isinstance(tests, list) and len(tests) > 1 and isinstance(tests[0], str)


def _truth(cells: dict[str, Any]) -> dict[str, Any] | None:
    with suppress(*PARSE_ERRORS):
        if cases_of(truth := ground_truth(cells)):
            return dict(json.loads(truth), entry_point=cells.get("entry_point"))
    return None


def _names_the_function(pair: tuple[dict[str, Any], str]) -> bool:
    """Whether the prompt names a function that the tests call, if they call any."""
    truth, asked = pair
    if name := truth["entry_point"] or truth.get("fn_name"):
        return str(name).split(".")[-1] in asked
    called = re.findall(r"(?<![\w.])([A-Za-z_]\w*) ?\(", "\n".join(truth.get("assert_case", ())))
    own = set(called) - {*dir(builtins), "assert", "not", "in", "and", "or"}
    # A name such as `add` may be a mere word of the question.
    return not called or any(re.search(rf"\b{n}" + "[(`]" * ("_" not in n), asked) for n in own)
