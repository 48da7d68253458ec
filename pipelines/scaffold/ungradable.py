"""Signs that comparing answers is not enough, in rows whose form no kind has recognised."""

import re

from rlprep.pipelines.kinds.sample import Sample
from rlprep.pipelines.scaffold.columns import fields, plain
from rlprep.pipelines.scaffold.look import Look

_CODE, _CALLS = "code to run", "tool calls"
_COLUMNS = {
    _CODE: "tests?|test(list|cases|code)|(unit|public|private)test(s|cases)|inputoutput|entrypoint"
    "|startercode|canonicalsolution",
    "constraints on the response": "constraints?|constrainttype",
    _CALLS: "functions?|tools|toolcalls|expectedaction",
}
_ANSWERS = {
    _CODE: r"(?m)```|^\s*(?:def \w+\(|class \w+[:(]|import \w+|#include|return\b|assert |lambda \w)"
    r"|\bprint\(|\bconsole\.log\(|(?i:^select\b.+\bfrom\b)|\) ?(?:=>|\{$)",
    _CALLS: r"""<tool_call>|["'](?:arguments|parameters)["']:|^\[?[\w.]{3,}\(\w+ ?=""",
    "structured values": r"""^\[?\s*\{\s*["']""",
}


def ungradable(look: Look, sample: Sample) -> str | None:
    """What to ask about the scorer, if the columns or the answers show such a task."""
    names = [name for column in look.columns for name in (column, *fields(look, column))]
    for task, pattern in _COLUMNS.items():
        for name in names:
            if re.fullmatch(pattern, plain(name)) and _has_content(look, name):
                return _advice(f"The column {name!r} suggests", task)
    answers = sample.texts or list(map(str, sample.answers))
    for task, pattern in _ANSWERS.items():
        if 4 * sum(bool(re.search(pattern, answer)) for answer in answers) > len(answers):
            return _advice("The answers suggest", task)
    return None


def _has_content(look: Look, column: str) -> bool:
    """A flag, or the name of an exam, may stand in a column called `test`."""
    is_vague = plain(column) in ("test", "function")
    return any(
        isinstance(value, list | dict) or not is_vague or re.search(r"[(\[{=]", str(value))
        for value in look.values(column)
    )


def _advice(sign: str, task: str) -> str:
    return (
        f"{sign} {task}, but no ground truth is in a form that a built-in scorer reads. Convert "
        "it in a source file, or start a scorer of your own with `rlprep new reward`."
    )
