"""The whitespace inside a text's code, which the usual form of a problem leaves out.

Some `row_id`s rest on `structure`, so what it returns must never change.
"""

import re
import textwrap
from collections.abc import Iterator

_BLOCK = (
    r"(?:def|class|for|while|if|with|try)(?: [^\n]*)?:[ \t]*(?:#[^\n]*)?\r?\n(?:[ \t]*\r?\n)*[ \t]"
)
_BY_A_STRING = r"""[a-z]\(f?["']|["']\.[a-z]+\(|[a-z] ?= ?["']"""
MAY_HOLD_CODE = f"`|~~~|<code>|<pre>|{_BLOCK}|{_BY_A_STRING}"
"""A regular expression that polars can run. A text that doesn't match it has no code."""
CODE_CLUE = r"""`|~~~|<code>|<pre>|\n[ \t]|\(f?["']|["']\.|= ?["']"""

_DRAWING = re.compile(r"\[asy\].*?(?:\[/asy\]|\Z)", re.DOTALL)
_MARKED = re.compile(
    r"(?P<fence>```|~~~)(?P<language>[^\n`]*)\n(?P<fenced>.*?)(?:(?P=fence)|\Z)"
    r"|<(?P<tag>code|pre)>(?P<tagged>.*?)(?:</(?P=tag)>|\Z)"
    r"|(?<!`)`(?P<inline>[^`\n]+)`(?!`)",
    re.DOTALL,
)
_TYPESET = ("asy", "asymptote", "latex", "tex", "tikz", "math", "markdown")
_OPENS_BLOCK = re.compile(rf"^[ \t]*(?:async )?{_BLOCK}", re.MULTILINE)
_STRING = re.compile(r""""[^"\n]*"|(?<!\w\w)'[^'\n]*'""")


def spacing(text: str) -> list[object]:
    """The `structure`, and every space inside the lines of the code that is marked as such."""
    marked, _ = _code(text)
    return [*structure(text), *(line.rstrip() for code in marked for line in _lines(code))]


def structure(text: str) -> list[object]:
    """How the code's lines nest, and its strings that hold whitespace.

    The width of an indent, line ends, blank lines and spaces around operators don't count.
    """
    marked, rest = _code(text)
    blocks = [*marked, rest[opened.start() :]] if (opened := _OPENS_BLOCK.search(rest)) else marked
    found: list[object] = [step for code in blocks for step in _nesting(code)]
    lines = (line for line in rest.split("\n") if re.search(_BY_A_STRING, line))
    strings = (string for code in (*marked, *lines) for string in _STRING.findall(code))
    return found + [string for string in strings if re.search(r"\s", string)]


def _code(text: str) -> tuple[list[str], str]:
    """The pieces that fences, tags or backticks mark as code, and the text around them."""
    marked: list[str] = []
    if not re.search(MAY_HOLD_CODE, text):
        return marked, ""

    def take(match: re.Match[str]) -> str:
        if (match["language"] or "").strip().lower() not in _TYPESET:
            marked.append(match["fenced"] or match["tagged"] or match["inline"] or "")
        return ""

    return marked, _MARKED.sub(take, _DRAWING.sub("", text))


def _lines(code: str) -> list[str]:
    return textwrap.dedent("\n".join(filter(str.strip, code.splitlines()))).split("\n")


def _nesting(code: str) -> Iterator[tuple[int, int]]:
    """Each change of depth, with the number of visible characters before it."""
    lines = [line.expandtabs(4) for line in _lines(code)]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    depths = {indent: depth for depth, indent in enumerate(sorted(set(indents)))}
    before = seen = 0
    for line, indent in zip(lines, indents, strict=True):
        if depths[indent] != before:
            yield seen, (before := depths[indent])
        seen += len("".join(line.split()))
