"""Finding the final answer in a response.

The answer is found without a look at the reference, so offering several gains a model nothing.
Every search is linear or bounded: this runs in the trainer's own process, on any text.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

MAX_ANSWER_CHARS = 20_000
_WINDOWS = (48, 200, 2_000, 20_000)
_MAX_BOXES = 32
_MAX_HEADINGS = 8

TEMPLATES = {
    "hashes": "#### {}",
    "boxed": "\\boxed{{{}}}",
    "answer_line": "Answer: {}",
    "answer_tags": "<answer>{}</answer>",
    "statement": "The answer is {}",
}
"""The formats that a prompt can ask for. `statement` is met by any of them."""

_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
# `\boxed{`, or `\boxed 7` without braces.
_BOX_START = re.compile(r"\\(?:boxed|fbox)(?:\s{0,4}(\{)|\s([^$\n]{1,200}))")
# Only spacing, commas, `and` and `or`.
_BETWEEN_BOXES = re.compile(r"(?:[ $,;/]|\\[ (),]|\\q?quad|\\text\{|\}|and|or)*")
# What follows a marker, past its punctuation and the opening of display maths.
_LINE = re.compile(r"[\s*:#]{0,20}(?:(?:\\\[|\$\$)\s{0,20})?([^\n]*)")
# `1. Add them`, or a capitalised word.
_HEADING = re.compile(r"\d{1,2}[.):]\s+\**[A-Za-z]|[A-Z][a-z]+\b")
_ANSWER_LABELS = ("Answer:", "Answer**:", "ANSWER:", "inal answer:", "\nanswer:")
# `The answer to this is`, `Answer =`, or the same in Chinese.
_STATEMENT = re.compile(
    r"(?:[Aa]nswer|ANSWER)\b(?:[^.\n]{0,40}?\b(?:is|are|be)\b|\**\s?[:=])|答案[是为:\uff1a]"
)


class Answer(NamedTuple):
    text: str
    """To the end of its line, unless the format shows where it ends."""
    format: str | None
    """None if the response only implies that this is its answer."""
    position: int = 0

    @property
    def is_delimited(self) -> bool:
        return self.format in ("boxed", "answer_tags")

    def follows(self, asked: str) -> bool:
        return self.format == asked or (asked == "statement" and self.format is not None)


def marked_answer(text: str, asked: str) -> Answer | None:
    """The last answer in the format that was asked for, or else the last in any other."""
    if asked in _MARKERS and (answer := _MARKERS[asked](text)):
        return answer
    found = [answer for name, find in _MARKERS.items() if name != asked and (answer := find(text))]
    return max(found, key=lambda answer: answer.position, default=None)


def final_answer(text: str, asked: str) -> Answer:
    """A marked answer, or else a stated one, or else the last line."""
    if answer := marked_answer(text, asked):
        return answer
    for match in from_the_end(_STATEMENT, text):
        return _rest_of_line(text, match.end(), "statement")
    # `#### 9. Then...` may be a Markdown heading, which is why it comes so late.
    if text.count("####") == 1:
        answer = _rest_of_line(text, text.index("####"), "hashes")
        if answer.text[:1].isdigit() or text.rstrip().endswith(answer.text):
            return answer
    last_line = text.rstrip()[-MAX_ANSWER_CHARS:].rpartition("\n")[2]
    return Answer(last_line.strip().removeprefix("A: "), None)


def from_the_end(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Matches near the end of the text, the last first. Most responses need only a short look."""
    seen_from = len(text)
    for window in _WINDOWS:
        for match in reversed(list(pattern.finditer(text, max(len(text) - window, 0)))):
            if match.start() < seen_from:
                seen_from = match.start()
                yield match
        if window >= len(text):
            return


def closing_brace(text: str, start: int) -> int | None:
    """Where the group closes whose content begins at `start`."""
    depth = 1
    for brace in _BRACE.finditer(text, start, start + MAX_ANSWER_CHARS):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.start()
    return None


def _rest_of_line(text: str, start: int, answer_format: str) -> Answer:
    line = _LINE.match(text, start, start + MAX_ANSWER_CHARS)
    return Answer(line[1].strip() if line else "", answer_format, start)


def _hashes(text: str) -> Answer | None:
    """Markdown headings, such as `#### Check`, are passed over, unless they announce the answer."""
    start = len(text)
    for _ in range(_MAX_HEADINGS):
        if (start := text.rfind("####", 0, start)) < 0:
            break
        answer = _rest_of_line(text, start, "hashes")
        if answer.text and not _HEADING.match(answer.text):
            return _holding(answer)
        if "answer" in answer.text.lower():
            break
    return None


def _boxed(text: str) -> Answer | None:
    r"""Boxes side by side are one list: `\boxed{1} or \boxed{2}` is not the answer 2."""
    contents: list[str] = []
    position = following = len(text)
    while len(contents) < _MAX_BOXES:
        start = max(text.rfind("\\boxed", 0, following), text.rfind("\\fbox", 0, following))
        if start < 0 or not (box := _BOX_START.match(text, start)):
            break
        end = closing_brace(text, box.end()) if box[1] else box.end()
        if end is None:
            break
        if contents and not (
            0 < following - end < 40 and _BETWEEN_BOXES.fullmatch(text, end, following)
        ):
            break
        position = position if contents else end
        contents.insert(0, (text[box.end() : end] if box[1] else box[2]).strip())
        following = start
    return Answer(", ".join(dict.fromkeys(contents)), "boxed", position) if contents else None


def _answer_line(text: str) -> Answer | None:
    ends = [start + len(label) for label in _ANSWER_LABELS if (start := text.rfind(label)) >= 0]
    return _holding(_rest_of_line(text, max(ends), "answer_line")) if ends else None


def _answer_tags(text: str) -> Answer | None:
    end = text.rfind("</answer>")
    if end < 0 or (start := text.rfind("<answer>", max(end - MAX_ANSWER_CHARS, 0), end)) < 0:
        return None
    return _holding(Answer(text[start + len("<answer>") : end].strip(), "answer_tags", start))


def _holding(outer: Answer) -> Answer:
    r"""One format around another, as in `Answer: \boxed{7}`, holds the inner answer."""
    inner = _boxed(outer.text)
    return outer._replace(text=inner.text) if inner else outer


_MARKERS: dict[str, Callable[[str], Answer | None]] = {
    "hashes": _hashes,
    "boxed": _boxed,
    "answer_line": _answer_line,
    "answer_tags": _answer_tags,
}
