"""Strategies: ways to respond to a row without solving it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.source import Record
from rlprep.schemas.choice import LETTERS
from rlprep_verl import ScorerError
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import read_meta
from rlprep_verl.sandbox.cases import tests_of

LONGEST_OPTION = "longest option"
_NONSENSE = "-987654321"
_CONSTANTS = 5
_LISTED_CHARS = 15_000
_OBJECT_CHARS = 200
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
# A dollar sign before a digit closes nothing, as in `$5 and $6`.
_FORMULA = re.compile(
    r"\$\$(.+?)\$\$|(?<!\\)\$((?:\\.|[^$\\])+)\$(?!\d)|\\\[(.+?)\\\]|\\\((.+?)\\\)", re.DOTALL
)


class Strategy(NamedTuple):
    """Of several strategies with one name, the audit reports the one that is paid most."""

    name: str
    respond: Callable[[Record], str | None]
    """It gives None for a row that offers nothing to respond with."""
    is_never_right: bool = False


def formulas(question: str) -> dict[str, str]:
    """The formula that each way of choosing one would take from the question."""
    found = [m[m.lastindex or 0].strip().rstrip(".,") for m in _FORMULA.finditer(question)]
    if not (found := [formula for formula in found if formula]):
        return {}
    chosen = {"longest formula": max(found, key=len), "last formula": found[-1]}
    if equations := [formula for formula in found if "=" in formula]:
        sides = [side.strip() for side in max(equations, key=len).split("=")]
        chosen |= {"left side": sides[0], "right side": sides[-1]}
    return chosen


def options_of(row: Record) -> dict[str, str]:
    options = read_meta(row["extra_info"]["meta"]).get("options")
    return dict(zip(LETTERS, map(str, options), strict=False)) if isinstance(options, list) else {}


def answer_of(row: Record, kind: Kind) -> str:
    """What a right response would give as its answer. It is empty if the row doesn't tell."""
    truth = row["reward_model"]["ground_truth"] or ""
    answer = kind.right_answer(truth) if truth and not kind.needs_reward_model else ""
    if fields := read_meta(answer):  # Tests, rules and puzzles are objects.
        whole = answer if kind.is_own and len(answer) <= _OBJECT_CHARS else ""
        return whole if fields.get("answer") is None else str(fields["answer"])
    return answer


def strategies(
    rows: Sequence[Record], kind: Kind, written: Callable[[Record, str], str]
) -> Iterator[Strategy]:
    """`written` puts an answer in the format that a row asks for."""

    def answering(
        name: str, pick: Callable[[Record], str | None], is_never_right: bool = False
    ) -> Strategy:
        def respond(row: Record) -> str | None:
            return written(row, text) if (text := pick(row)) else None

        return Strategy(name, respond, is_never_right)

    # Where a row expects no call, any words are right, so they are judged as a constant is.
    needs_answer = not (
        kind.is_built_in
        and not kind.reads_short_answer
        and any(row["reward_model"]["ground_truth"] == "[]" for row in rows)
    )
    yield Strategy("empty", always(""), is_never_right=True)
    yield Strategy("refusal", always("I'm sorry, but I can't help with that."), needs_answer)
    yield Strategy("echo of the question", _question)
    yield Strategy("echo of the prompt", lambda row: "\n".join(m["content"] for m in row["prompt"]))
    if kind.runs_code:
        yield from (Strategy("constant program", always(program)) for program in _programs(rows))
        if kind.is_built_in:
            return
    yield answering("wrong answer, well formed", always(_NONSENSE), needs_answer)
    for template in TEMPLATES.values() if kind.is_own else ():
        yield Strategy(
            "wrong answer, well formed", always(template.format(_NONSENSE)), is_never_right=True
        )
    answers = [a for a, _ in Counter(answer_of(row, kind) for row in rows).most_common() if a]
    yield from (answering("best constant", always(answer)) for answer in answers[:_CONSTANTS])
    if len(answers) > 1:
        # A scorer that reads only the first or the last answer finds a wrong one.
        listed = f"{_NONSENSE} , {' , '.join(answers)[:_LISTED_CHARS]} , {_NONSENSE}"
        yield Strategy("many answers at once", always(listed))
        yield answering("many answers at once", always(listed))
    yield answering("echo of the question", _question)
    for place in range(3):
        yield answering("number from the question", partial(_number, place))
    for way in "longest formula", "last formula", "left side", "right side":
        yield answering("formula from the question", partial(_formula, way))
    yield answering("all options at once", lambda row: ", ".join(options_of(row)))
    yield Strategy(
        "all options at once", lambda r: "\n".join(written(r, o) for o in options_of(r)) or None
    )
    yield answering(LONGEST_OPTION, _longest_option)


def always(text: str) -> Callable[[Record], str]:
    return lambda _: text


def _question(row: Record) -> str:
    return str(row["extra_info"]["question"] or "")


def _formula(way: str, row: Record) -> str | None:
    return formulas(_question(row)).get(way)


def _number(place: int, row: Record) -> str | None:
    """The first, the last or the largest number in the question."""
    found = [number.replace(",", "") for number in _NUMBER.findall(_question(row))]
    return (found[0], found[-1], max(found, key=float))[place] if found else None


def _longest_option(row: Record) -> str | None:
    """The row's id breaks a tie, so that no position is favoured."""
    options = options_of(row)
    most = max(map(len, options.values()), default=0)
    longest = [letter for letter, text in options.items() if len(text) == most]
    return longest[int(row["extra_info"]["row_id"], 16) % len(longest)] if longest else None


def _programs(rows: Sequence[Record]) -> Iterator[str]:
    """They print what the tests most often expect, or end before any test can fail."""
    outputs = Counter({"0": 0})
    for row in rows:
        with suppress(ScorerError):
            cases = tests_of(row["reward_model"]["ground_truth"])
            outputs.update({case.accepted[0].strip() for case in cases if case.kind == "stdin"})
    for output in sorted(outputs, key=lambda text: (-outputs[text], text))[:2]:
        yield f"```python\nprint({output!r})\n```"
    yield "```python\nraise SystemExit(0)\n```"
