"""Reads the shapes in which datasets write tests, into the forms that the code scorer takes."""

import json
import re
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.base import Answer

_NO_SHAPE = (
    "are in no known shape. Give a list of assertions, a list of objects with `input` and "
    "`output`, or an object with `inputs` and `outputs`, or with `test` and `entry_point`"
)
_HOLDERS = ("unit_tests", "input_output", "tests")
_PROGRAMS = ("assert_case", "test_list", "test", "functional")
_SETUPS = ("test_imports", "test_setup_code")
_READ = pl.Struct({"truth": pl.String, "fault": pl.String})


def read_tests(cells: pl.Expr) -> Answer:
    """The ground truth for each cell of JSON or of Python."""

    def read(cell: str) -> dict[str, str | None]:
        try:
            return {"truth": ground_truth(cell), "fault": None}
        except ValueError as error:
            return {"truth": None, "fault": str(error)}

    found = cells.map_elements(read, return_dtype=_READ).struct
    return Answer(found["truth"], found["fault"])


def ground_truth(tests: object) -> str:
    try:
        return json.dumps(_form(tests, {}), separators=(",", ":"), default=_plain)
    except RecursionError:
        raise ValueError("the tests are nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"the tests {error}") from None


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"hold a {type(value).__name__}, which JSON can't")
    return value.tolist()


def _decoded(value: Any) -> Any:
    """A cell may hold JSON as text. A text that isn't JSON stays as it is."""
    while isinstance(value, str) and re.match(r'\s*([\[{"]|null$)', value):
        try:
            value = json.loads(value)
        except json.JSONDecodeError:
            break
    return value.tolist() if hasattr(value, "tolist") else value


def _form(tests: Any, around: dict[str, Any]) -> dict[str, Any]:
    """`around` has the fields of the objects that hold the tests, such as a function's name."""
    tests = _decoded(tests)
    if isinstance(tests, dict):
        # Parquet gives every row the fields of all rows, with nulls for those that it lacks.
        fields = {key: value for key, value in tests.items() if value is not None}
        around = around | fields
        if not any(_decoded(fields.get(key)) for key in _PROGRAMS) and "inputs" in fields:
            return _pairs(_decoded(fields["inputs"]), _decoded(fields.get("outputs")), around)
        if isinstance(inputs := _decoded(fields.get("inputs")), list) and any(inputs):
            raise ValueError("give both assertions and inputs. Keep one of the two")
        if key := next((key for key in (*_PROGRAMS, *_HOLDERS) if key in fields), None):
            return _form(fields[key], around)
        if fields:
            raise ValueError(_NO_SHAPE)
    cases = [tests] if isinstance(tests, str) else tests or []
    if isinstance(cases, list) and all(isinstance(case, str) for case in cases):
        return {"assert_case": [_program(case, around) for case in cases if case.strip()]}
    if isinstance(cases, list) and all(isinstance(c, dict) and "input" in c for c in cases):
        if len(names := {str(case["fn_name"]) for case in cases if case.get("fn_name")}) > 1:
            raise ValueError("call several functions. Write them as assertions")
        around = around | ({"fn_name": names.pop()} if names else {})
        if any(case.get("testtype") == "functional" for case in cases) and not _name(around):
            raise ValueError("call a function, but don't name it. Give its name as `fn_name`")
        return _pairs([c["input"] for c in cases], [c.get("output") for c in cases], around)
    raise ValueError(_NO_SHAPE)


def _name(around: dict[str, Any]) -> Any:
    metadata = _decoded(around.get("metadata"))
    return around.get("fn_name") or (isinstance(metadata, dict) and metadata.get("func_name"))


def _program(test: str, around: dict[str, Any]) -> str:
    parts = [_lines(_decoded(around.get(key, ""))) for key in _SETUPS]
    if entry := str(around.get("entry_point", "")).strip():
        # The tests get their own copy of the prompt's helpers, which a response could replace.
        stub = rf"(?ms)^def {re.escape(entry)}\(.*?(?=^(?:def|class) |\Z)"
        parts.append(re.sub(stub, "", _lines(around.get("prompt", ""))))
        if re.search(r"(?m)^def check\(", test) and not re.search(r"(?m)^check\(", test):
            test += f"\n\ncheck({entry})"
    return "\n".join([*filter(str.strip, parts), test])


def _pairs(inputs: Any, outputs: Any, around: dict[str, Any]) -> dict[str, Any]:
    if not (isinstance(inputs, list) and isinstance(outputs, list) and len(inputs) == len(outputs)):
        raise ValueError("need a list of inputs, and a list of as many outputs")
    if not (name := _name(around)):
        return {"inputs": list(map(_lines, inputs)), "outputs": list(map(_lines, outputs))}
    return {"inputs": inputs, "outputs": outputs, "fn_name": name}


def _lines(value: Any) -> str:
    """A text that is given whole, or as a list of its lines."""
    lines = value if isinstance(value, list) else [value]
    if not all(type(line) in (str, int) for line in lines):
        raise ValueError("have an input or output that is missing, or is not text")
    return "\n".join(map(str, lines))
