"""Scores a Python program by its tests, which run in a sandbox."""

import re

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.sandbox.cases import check_python, tests_of

_PYTHON = ("python", "python3", "py", "py3")
_OPENING = re.compile(r"(?<!`)(`{3,9}) ?([\w+#-]{0,20})$")
_DEFINES = re.compile(r"^(?:def|async def|class) |^\w+ ?= ?lambda\b|\A[ \t]", re.MULTILINE)


def grade(response: str, task: Task) -> Grade:
    cases = tests_of(task.reference)
    try:
        prefix = check_python(task.meta.get("code_prefix") or "", "meta.code_prefix")
    except ValueError as error:
        raise ScorerError(f"{error}. Give whole statements, or leave it out.") from None
    # A row with a prefix asks for a completion, which a model may give with no fence.
    is_bare = bool(prefix) and "```" not in response
    code = response if is_bare else last_block(response, cases[0].kind != "stdin")
    if not code.strip():
        return Grade(0.0, False)
    from rlprep_verl.sandbox.running import passes  # Slow to import, and only for Unix.

    return Grade(float(passes(code, prefix, cases, task.settings)), not is_bare, code)


def last_block(response: str, is_called: bool = False) -> str:
    """The last block marked as Python, or else the last unmarked one. Empty if one is left open.

    Where the tests call the code, a later block that defines nothing only shows how to use it.
    """
    marked: str | None = None
    is_defined = False
    unmarked, fence, language, margin = "", "", "", 0
    lines: list[str] = []
    for line in response.split("\n"):
        text, indent = line.strip(), len(line) - len(line.lstrip(" "))
        if not fence:
            opening = _OPENING.search(text[-32:])
            if opening and (text == opening[0] or opening[2].lower() in _PYTHON):
                fence, language, margin, lines = opening[1], opening[2].lower(), indent, []
        elif text.startswith(fence) and not text.strip("`") and indent < margin + 4:
            fence = ""
            if language in _PYTHON:
                block = "\n".join(lines)
                if (defines := bool(_DEFINES.search(block))) or not is_defined:
                    marked, is_defined = block, is_called and defines
            elif not language:
                unmarked = "\n".join(lines)
        else:
            lines.append(line[min(margin, indent) :])
    if not fence:
        return unmarked if marked is None else marked
    # A fence at the end of a line of code closes a block that nothing else does.
    code, closing, _ = "\n".join([*lines, ""]).rpartition(f"{fence}\n")
    return code if closing and language in _PYTHON else ""
