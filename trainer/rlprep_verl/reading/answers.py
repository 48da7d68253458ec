"""Finding the final answer in a response.

The answer is found without a look at the reference, so offering several gains a model nothing.
Every search is linear or bounded: this runs in the trainer's own process, on any text. Where a
search meets its bound, or the response doesn't commit to an answer, the answer's text is empty.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rlprep_verl.notation.latex import tidied
from rlprep_verl.notation.wording import leading_unit, words_of
from rlprep_verl.reading import hedges
from rlprep_verl.reading.boxes import MAX_ANSWER_CHARS, boxed_answer
from rlprep_verl.reading.markers import ANNOUNCEMENT

_WINDOWS = (48, 200, 2_000, 20_000)
_MAX_HEADINGS = 64
_MAX_TAGS = 8

TEMPLATES = {
    "hashes": "#### {}",
    "boxed": "\\boxed{{{}}}",
    "answer_line": "Answer: {}",
    "answer_tags": "<answer>{}</answer>",
    "statement": "The answer is {}",
}
"""The formats that a prompt can ask for. `statement` is met by any of them."""

STATEMENT = re.compile(
    rf"(?:[Aa]nswer|ANSWER)\b(?:[^.\n]{{0,40}}?\b(?:is|are|be)\b|\**\s?[:=])|{ANNOUNCEMENT}"
)
"""`The answer to this is`, `Answer =`, or the same in another language."""

# What follows a marker, past its punctuation and the opening of display maths.
_LINE = re.compile(r"[\s*:#\uff1a]{0,20}(?:(?:\\\[|\$\$|```\w*\n)\s{0,20})?([^\n]*)")
# `1. Add them`, or a capitalised word.
_HEADING = re.compile(r"\d{1,2}[.):]\s+\**[^\W\d]|[A-Z][a-z]+\b")
_ANSWER_LABELS = ("Answer:", "Answer**:", "ANSWER:", "inal answer:", "\nanswer:")
# The usual statement, which needs no search.
_PLAIN_STATEMENT = re.compile(r"answer is ([-\d.,/]{1,30})\s*\Z")
# `A: 18` as the last line comes after any statement, which spares the slow search for one.
_CLOSING_NUMBER = re.compile(r"\nA: (-?[0-9][0-9.,]*)\s*\Z")
_NEGATION = re.compile(r"(?:not|n't|never) be$")
_STARTS_WITH_VALUE = re.compile(r"[-$(*]{0,4}[\d\\]")
# A line that only closes a formula or a block, or draws a rule.
_CLOSING_LINE = re.compile(r"(?:[\s$`*_=.-]|\\[])]|\\end\{\w{1,20}\*?\}){0,80}")


class Answer(NamedTuple):
    text: str
    """To the end of its line, unless the format shows where it ends."""
    format: str | None
    """None if the response only implies that this is its answer."""
    position: int = 0
    """Where it stands in the text. For a box, this is its closing brace."""

    @property
    def is_delimited(self) -> bool:
        return self.format in ("boxed", "answer_tags")

    def unit_after(self, text: str) -> str:
        """The words after a box that could be its unit, as in `\\boxed{5} km`."""
        if self.format != "boxed":
            return ""
        line = text[self.position + 1 : self.position + 80].partition("\n")[0]
        return leading_unit(" ".join(words_of(tidied(line)).split()))

    def follows(self, asked: str) -> bool:
        return self.format == asked or (asked == "statement" and self.format is not None)


def marked_answer(text: str, asked: str) -> Answer | None:
    """The last answer in the format that was asked for, or else the last in any other."""
    if asked in _FINDERS and (answer := _FINDERS[asked](text)):
        return answer
    found = [answer for name, find in _FINDERS.items() if name != asked and (answer := find(text))]
    return max(found, key=lambda answer: answer.position) if found else None


def stated_answer(text: str) -> Answer | None:
    """What follows the last `the answer is`."""
    start = text.rfind("answer is ", -_WINDOWS[0])
    if (plain := _PLAIN_STATEMENT.match(text, start)) and not hedges.may_be_hedged(text, start):
        return Answer(plain[1], "statement", start + len("answer is"))
    for match in from_the_end(STATEMENT, text):
        if _NEGATION.search(match[0]) or hedges.is_denied(text, match.start()):
            return Answer("", "statement", match.end())
        return _line_answer(text, match.start(), match.end(), "statement")
    return None


def explicit_answer(text: str) -> Answer | None:
    """The last marked answer in any format, or else a stated one."""
    return marked_answer(text, "statement") or stated_answer(text)


def final_answer(text: str, asked: str) -> Answer:
    """A marked answer, or else a stated one, or else the last line."""
    if answer := marked_answer(text, asked):
        return _corrected(text, answer) or answer
    if closing := _CLOSING_NUMBER.search(text, len(text) - 40):
        return Answer(closing[1], None)
    if answer := stated_answer(text):
        return answer
    line = _last_line(text)
    # `#### 9. Then...` is a Markdown heading if anything stands under it.
    if text.count("####") == 1 and "####" in line:
        return _line_answer(text, text.index("####"), text.index("####"), "hashes")
    return Answer(line.removeprefix("A: "), None)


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


def _corrected(text: str, answer: Answer) -> Answer | None:
    """A value that replaces the answer in another format, as in `Actually, the answer is 6`."""
    if len(text) - answer.position < 20:
        return None
    rest = text[max(answer.position, len(text) - MAX_ANSWER_CHARS) :]
    if not (correction := hedges.CORRECTION.search(rest)):
        return None
    rest = rest[correction.end() :]
    later = explicit_answer(rest)
    if not later or not (later.is_delimited or _STARTS_WITH_VALUE.match(later.text)):
        return None
    if later.text.strip("$*. ") == answer.text:
        return None
    return later._replace(position=len(text) - len(rest) + later.position)


def _last_line(text: str) -> str:
    """The last line that says anything. It is empty if it is too long to read whole."""
    lines = text.rstrip().rsplit("\n", 8)
    while len(lines) > 1 and _CLOSING_LINE.fullmatch(lines[-1]):
        lines.pop()
    line = lines[-1].rpartition("\n")[2]
    return line.strip() if len(line) <= MAX_ANSWER_CHARS else ""


def _rest_of_line(text: str, start: int) -> tuple[str, int]:
    """The line after a marker, and where it ends. It is empty if it is too long to read whole."""
    line = _LINE.match(text, start, start + MAX_ANSWER_CHARS)
    if not line or line.end() == start + MAX_ANSWER_CHARS:
        return "", start
    return line[1].strip(), line.end()


def _line_answer(text: str, marker: int, start: int, answer_format: str) -> Answer:
    """The answer after the marker that stands between `marker` and `start`."""
    line, end = _rest_of_line(text, start)
    return _in_context(text, marker, end, Answer(line, answer_format, start))


def _in_context(text: str, start: int, end: int, answer: Answer) -> Answer:
    """The answer that stands between `start` and `end`, with any that are offered beside it."""
    # One format around another, as in `Answer: \boxed{7}`, holds the inner answer.
    if "box" in answer.text and (inner := boxed_answer(answer.text)):
        answer = answer._replace(text=inner[0])
    if " or " in answer.text and hedges.offers_another(answer.text):
        return answer._replace(text="")
    before = after = None
    if len(text) - end > 2:
        if hedges.is_withdrawn(text, end):
            return answer._replace(text="")
        after = hedges.alternative_after(text, end, answer.text)
    if hedges.follows_or(text, start):
        before = _offered_before(text[max(start - hedges.NEAR, 0) : start])
    if not (before or after) or not answer.text:
        return answer
    offered = dict.fromkeys(filter(None, (before, answer.text.rstrip("."), after)))
    return answer._replace(text=_listed(list(offered)))


def _offered_before(text: str) -> str | None:
    """The answer at the end of this text, without the `or` that follows it."""
    text = hedges.without_or(text)
    answer = explicit_answer(text)
    return answer.text.rstrip(".,") if answer else None


def _listed(answers: list[str]) -> str:
    """Joins phrases with `or`, since a phrase after a comma could be read as a mere remark."""
    return (" or " if any(" " in answer for answer in answers) else ", ").join(answers)


def _hashes(text: str) -> Answer | None:
    """Markdown headings, such as `#### Check`, are passed over, unless they announce the answer."""
    if "#" not in text:
        return None
    start = len(text)
    for _ in range(_MAX_HEADINGS):
        if (start := text.rfind("####", 0, start)) < 0:
            return None
        line, end = _rest_of_line(text, start)
        if end == start or (line and not _HEADING.match(line)):
            return _in_context(text, start, end, Answer(line, "hashes", start))
        if "answer" in line.lower():
            return None
    return Answer("", "hashes", start)


def _boxed(text: str) -> Answer | None:
    found = boxed_answer(text) if "\\" in text else None
    return Answer(found[0], "boxed", found[1] - 1) if found else None


def _answer_line(text: str) -> Answer | None:
    if ":" not in text:
        return None
    start = end = -1
    for label in _ANSWER_LABELS:
        if (found := text.rfind(label, start + 1)) >= 0:
            start, end = found, found + len(label)
    if start < 0:
        return None
    if hedges.is_denied(text, start):
        return Answer("", "answer_line", end)
    return _line_answer(text, start, end, "answer_line")


def _answer_tags(text: str) -> Answer | None:
    """Tags that stand together make a list, as boxes do."""
    if "<" not in text:
        return None
    contents: list[str] = []
    first = position = last_end = len(text)
    while (end := text.rfind("</answer>", 0, first)) >= 0:
        if contents and not hedges.stand_together(text[end + len("</answer>") : first]):
            break
        if (start := text.rfind("<answer>", 0, end)) < 0:
            break
        if end - start > MAX_ANSWER_CHARS or len(contents) == _MAX_TAGS:
            return Answer("", "answer_tags", start)
        if not contents:
            position, last_end = start, end + len("</answer>")
        contents.insert(0, text[start + len("<answer>") : end].strip())
        first = start
    if not contents:
        return None
    said = "" if hedges.is_denied(text, position) else _listed(list(dict.fromkeys(contents)))
    answer = _in_context(text, first, last_end, Answer(said, "answer_tags", position))
    return answer._replace(text="") if hedges.goes_on_with_or(text, last_end) else answer


_FINDERS: dict[str, Callable[[str], Answer | None]] = {
    "hashes": _hashes,
    "boxed": _boxed,
    "answer_line": _answer_line,
    "answer_tags": _answer_tags,
}
