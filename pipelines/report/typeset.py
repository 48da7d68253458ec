"""Finds the formulas, code and images in a dataset's text, and escapes all the rest."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from rlprep.pipelines.errors import visible
from rlprep.pipelines.report.mathml import mathml

_BLOCKS = r"(?:align|alignat|equation|eqnarray|gather|multline)\*?"
# No pattern reads past the next opening of its own kind, so a search takes linear time.
_SPECIAL = re.compile(
    rf"""
      (?P<image><image>)
    | ```(?:[\w+#-]*+[ ]*+\n)?(?P<fenced>(?:(?!```|<image>).)*+)```\n?
    | (?P<drawing>\[asy\](?:(?!\[/?asy\]|<image>).)*+\[/asy\])\n?
    | `(?P<code>(?:(?!<image>|'')[^`\n])++)`
    | \$\$\$(?P<tripled>[^$]++)\$\$\$
    | \$\$(?P<doubled>(?:[^$\\]|\\.)++)\$\$
    | \\\[(?P<bracketed>(?:[^\\]|\\[^\[\]])++)\\\]
    | \\\((?P<inline>(?:[^\\]|\\[^()])++)\\\)
    | (?P<environment>\\begin\{{{_BLOCKS}\}}(?:(?!\{{{_BLOCKS}\}}).)*+\{{{_BLOCKS}\}})
    | \$(?P<dollars>(?:[^$\\`]|\\.)++)\$
    | \\[\\$]
    """,
    re.VERBOSE | re.DOTALL,
)
_IS_BLOCK = ("doubled", "bracketed", "environment")
_COMMANDS = re.compile(r"\\(?:text|math|mbox|operatorname|begin|end)[a-z]* ?\{[^{}]*\}|\\[a-zA-Z]+")
_PROSE = re.compile(
    r"\b[a-z]{3,}+,? [a-z]{3,}\b|\b[A-Z]?[a-z]++ [a-z]{4,}\b|\n\n|[\u4e00-\u9fff]{4}"
)
_LATEX = re.compile(r"\\[a-zA-Z]|[\^_]\{|\^\d")
_MOST_FORMULAS = 2000
_CONTROL = '<mark title="The control character U+{:04X}">{}</mark>'
_IN_BACKTICKS = re.compile(r"(?<!`)`([^`\n]++)`(?!`)")


def plain(text: str) -> Markup:
    """The text as typed. A control character is marked, or its spelling would pass for LaTeX."""
    text = text.replace("\r\n", "\n")
    if visible(text) == text:
        return escape(text)
    marks = {ord(c): _CONTROL.format(ord(c), visible(c)) for c in set(text) if visible(c) != c}
    return Markup(str(escape(text)).translate(marks))


def prose(text: str) -> Markup:
    """One of our own messages, with what it holds in backticks set as code."""
    return Markup(_IN_BACKTICKS.sub(r"<code>\1</code>", str(plain(text))))


def typeset(text: str | None, images: Iterator[str] | None = None) -> Markup:
    """The text as HTML. Each `<image>` takes the next URL of `images`, while there is one."""
    return Markup("".join(made or plain(typed) for typed, made in pieces(text or "", images)))


def typeset_answer(text: str) -> Markup:
    """Typeset a reference answer, which is often a formula without delimiters."""
    is_bare = _LATEX.search(text) and not _PROSE.search(_COMMANDS.sub("#", text))
    return (mathml(text) if is_bare else None) or typeset(text)


def pieces(text: str, images: Iterator[str] | None = None) -> Iterator[tuple[str, Markup | None]]:
    """The whole text in stretches, each with its markup, or with None if it is shown as typed."""
    text, done, at = text.replace("\r\n", "\n"), 0, 0
    for _ in range(_MOST_FORMULAS):
        if not (found := _SPECIAL.search(text, at)):
            break
        at = found.end()
        if found.lastgroup == "dollars" and not _is_formula(found):
            at -= 1  # The second sign may open a formula.
        elif made := _markup(found, images):
            yield text[done : found.start()], None
            # A block ends its line already.
            at += found.lastgroup in _IS_BLOCK and text.startswith("\n", at)
            yield text[found.start() : at], made
            done = at
    yield text[done:], None


def _markup(found: re.Match[str], images: Iterator[str] | None) -> Markup | None:
    kind = found.lastgroup
    if kind == "image":
        url = next(images, None) if images else None
        return Markup('<img src="{}" alt="An image in the prompt">').format(url) if url else None
    if kind in ("fenced", "drawing"):
        return Markup("<pre><code>{}</code></pre>").format(plain(found[kind]))
    if kind == "code":
        return Markup("<code>{}</code>").format(plain(found[kind]))
    if kind is None or "<image>" in found[kind]:
        return None
    return mathml(found[kind], is_block=kind in _IS_BLOCK)


def _is_formula(found: re.Match[str]) -> bool:
    """Whether two dollar signs enclose maths, and aren't those of prices or of variables."""
    body, start, end = found["dollars"], found.start(), found.end()
    before, after = found.string[start - 1 : start], found.string[end : end + 1]
    if _PROSE.search(_COMMANDS.sub("#", body)):
        return False
    if "\\" in body:
        return True
    is_lopsided = body[-1].isspace() and not body[0].isspace()
    opens_next = after.isascii() and (after.isalnum() or after in ("{", "(", "_", "\\"))
    is_amount = body.removeprefix(".")[:1].isdigit()
    return not (
        (is_amount and after.isdigit())
        or (is_amount and is_lopsided and re.search("[a-z]{2}", body))
        or (before.isdigit() and body[-1].isdigit())
        or (opens_next and (is_lopsided or body[-1] in '/:,;=-("'))
    )
