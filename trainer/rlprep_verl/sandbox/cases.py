"""The tests in a ground truth, and whether a program's output meets one."""

import json
import symtable
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from rlprep_verl.grade import ScorerError


class Case(NamedTuple):
    kind: str
    """One of `stdin`, `function` and `assertions`."""
    given: str
    """The standard input, the arguments as lines of JSON, or the program that asserts."""
    accepted: tuple[str, ...] = ()
    """The expected output, or each return value that is right, as JSON."""
    function: str = ""

    def is_met_by(self, output: str) -> bool:
        if self.kind == "stdin":
            return _lines(output) == _lines(self.accepted[0])
        try:
            return _value(output) in map(_value, self.accepted)
        except (ValueError, RecursionError):
            return False


def tests_of(reference: object) -> Sequence[Case]:
    """The tests of a ground truth, given as JSON text or as an object. Raises `ScorerError`."""
    try:
        return _cases(json.loads(reference) if isinstance(reference, str) else reference)
    except (ValueError, TypeError, RecursionError) as error:
        raise ScorerError(
            f"The ground truth holds no usable tests: {error}. Give a JSON object with the lists "
            "`inputs` and `outputs`, and `fn_name` for a function, or with the list `assert_case`."
        ) from None


def check_python(source: object, what: str) -> str:
    """Return the source if it is Python, or raise `ValueError`. Nothing is run."""
    if not isinstance(source, str):
        raise ValueError(f"{what} is not text")
    try:
        symtable.symtable(source, what, "exec")
    except (SyntaxError, MemoryError, RecursionError) as error:
        raise ValueError(f"{what} is not Python ({error})") from None
    return source


def _cases(truth: object) -> list[Case]:
    if not isinstance(truth, Mapping):
        raise ValueError("it is not an object")
    if truth.get("assert_case"):
        if any(truth.get("inputs") or ()) or any(truth.get("outputs") or ()):
            raise ValueError("it has both `assert_case` and inputs or outputs")
        programs = [check_python(test, "an assert_case") for test in _list(truth, "assert_case")]
        if not all(map(str.strip, programs)):
            raise ValueError("an assert_case is empty")
        return [Case("assertions", program) for program in programs]
    inputs, outputs = _list(truth, "inputs"), _list(truth, "outputs")
    if len(inputs) != len(outputs):
        raise ValueError(f"it has {len(inputs)} inputs and {len(outputs)} outputs")
    pairs = list(zip(inputs, outputs, strict=True))
    if name := truth.get("fn_name"):
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError("`fn_name` is not the name of a function")
        are_wrapped = all(isinstance(output, list) and len(output) == 1 for output in outputs)
        return [_call(name, given, output, are_wrapped) for given, output in pairs]
    cases = [Case("stdin", _text(given), (_text(output),)) for given, output in pairs]
    if not any(case.accepted[0].strip() for case in cases):
        raise ValueError("every output is blank, so a program that does nothing would pass")
    return cases


def _list(truth: Mapping[str, Any], key: str) -> list[Any]:
    if not (isinstance(items := truth.get(key), list) and items):
        raise ValueError(f"`{key}` is missing, empty or not a list")
    return items


def _call(name: str, given: object, output: Any, is_wrapped: bool) -> Case:
    accepted = [json.dumps(output)]
    if isinstance(given, list):
        given = "\n".join(map(json.dumps, given))
    elif not isinstance(given, str):
        raise ValueError("a function's input is neither a list nor lines of JSON")
    elif isinstance(output, str):
        with suppress(ValueError):  # verl writes a returned string with or without its quotes.
            _value(output)
            accepted.append(output)
    if is_wrapped:  # APPS and TACO put each return value in a list of its own.
        accepted.append(json.dumps(output[0]))
    for line in filter(str.strip, given.split("\n")):
        _value(line)
    return Case("function", given, tuple(accepted), name)


def _text(side: Any) -> str:
    if isinstance(side, list) and all(isinstance(line, str) for line in side):
        return "\n".join(side) + "\n"
    if not isinstance(side, str):
        raise ValueError("an input or an output is neither text nor a list of lines")
    return side


def _value(text: str) -> object:
    return json.loads(text, parse_int=Decimal)  # `int` refuses more than 4,300 digits.


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().split("\n")]
