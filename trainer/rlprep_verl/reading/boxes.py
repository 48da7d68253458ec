r"""Reading `\boxed{...}`: one box, or several that stand together."""

import re
from typing import NamedTuple

from rlprep_verl.notation.wording import OPERATOR_AFTER, OPERATOR_BEFORE
from rlprep_verl.reading import hedges

MAX_ANSWER_CHARS = 20_000
_MAX_BOXES = 32

_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
# A box without braces inside, the start of any other, or `\boxed 7`.
_BOX = re.compile(
    r"\\(?:boxed|fbox)(?:\s{0,4}\{(?:(?P<flat>[^{}\\]{0,200})\}|(?P<open>))"
    r"|\s(?![a-z]{2})(?P<bare>[^$\n]{1,200})(?![^$\n]))"
)
# The start of a box whose whole content is another box.
_OUTER_BOX = re.compile(r"\\(?:boxed|fbox)(?:[\s{$]|\\[\[(])*")
# Models copy doubled braces from prompts that were written for `str.format`.
_NUMBER_IN_BRACES = re.compile(r"\{(-?[0-9]+(?:\.[0-9]+)?)\}")
# What a response puts in a box when it speaks of the format and gives no answer.
_PLACEHOLDER = re.compile(
    r"(?:[\s.…?_<>{}~]|\\(?:[ ,;]|[lc]?dots|q?quad|text|square|phantom\{\w*\})"
    r"|your|the|final|answer|here){0,40}",
    re.IGNORECASE,
)
# A number or a letter in a box that ends the response, with at most a unit after it.
_PLAIN_BOX = re.compile(
    r"\\boxed\{(-?\d[\d.,/]{0,60}|[A-Z])\}"
    r"(?=[\s$.]{0,6}(?:\\[)\]][\s.]{0,6})?(?:(?<= )[a-z]{1,20}\.\s{0,6})?\Z)"
)
_WORD_BEFORE = re.compile(rf"{OPERATOR_BEFORE}(?:[ ({{$]|\\left|\\[,!($]){{0,6}}\Z")
# What makes a box a part of a larger expression, when it stands before or after.
_OPERATOR_BEFORE = re.compile(
    r"(?:(?:[-+/^_\u2212\u00d7÷·±√]|(?<!\*)\*(?= )|\d\*|\d(?! )|\}\{"
    r"|\\(?:times|cdot|div|pm|mp|sqrt|[dt]?frac|binom|sin|cos|tan|log|ln)(?:\[\d\])?)"
    r"(?:[ ({]|\\left|\\[,!]){0,6}|(?<!-)[-\u2212](?:\\?\$|\\\())\Z"
)
_OPERATOR_AFTER = re.compile(
    r"(?:[ $)}]|\\right|\\[,!) ]){0,8}(?:"
    r"(?:[-+/\u2212\u00d7÷·±]|\*(?!\*)) ?(?:[\d(]|\\(?![\])]|text)|[b-z]\b(?<!/[hms]))"
    r"|\^(?! ?\{? ?(?:\\circ|\\text|\\mathrm|o\b|st|nd|rd|th))"
    r"|\\(?:times|cdot|div|pm|mp|sqrt|[dt]?frac|pi|over)(?![a-z]|\{\\text)|[π√²³万亿千百]"
    rf"|(?:\\(?:text|mathrm)\{{ ?)?(?i:{OPERATOR_AFTER}))"
    r"|\.?\d|[xyznik]\b|!(?:\$|\\\))"
)


class Box(NamedTuple):
    content: str
    start: int
    end: int | None
    """None if the box is never closed."""


def _closing_brace(text: str, start: int) -> int | None:
    """Where the group closes whose content begins at `start`."""
    depth = 1
    for brace in _BRACE.finditer(text, start, start + MAX_ANSWER_CHARS):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.start()
    return None


def last_box(text: str, before: int) -> Box | None:
    """The last box that opens before this place. A mention of the command is an empty box."""
    start = text.rfind("\\boxed", 0, before)
    if (start := max(start, text.rfind("\\fbox", start + 1, before))) < 0:
        return None
    if not (box := _BOX.match(text, start)):
        is_too_long = re.match(r"\\\w+\s[^a-z]", text[start : start + 8])
        return Box("", start, None if is_too_long else start + len("\\fbox"))
    if box["open"] is None:
        return Box((box["flat"] or box["bare"] or "").strip(), start, box.end())
    if (end := _closing_brace(text, box.end())) is None:
        return Box("", start, None)
    content = text[box.end() : end].strip()
    number = _NUMBER_IN_BRACES.fullmatch(content)
    return Box(number[1] if number else content, start, end + 1)


def boxed_answer(text: str) -> tuple[str, int] | None:
    """What the last boxes hold and where they end, or None if there are no boxes.

    Boxes that stand together make a list. The text is empty if the response doesn't commit to
    what they hold, so that nothing earlier is read in its place.
    """
    start = text.rfind("\\boxed")
    if start < 0 and "\\fbox" not in text:
        return None
    plain = _PLAIN_BOX.match(text, start)
    if plain and _stands_alone(text, start) and not _OPERATOR_AFTER.match(text, plain.end()):
        return plain[1], plain.end()
    boxes: list[Box] = []
    before, end, denied = len(text), 0, ""
    for _ in range(_MAX_BOXES):
        if not (box := last_box(text, before)):
            break
        if box.end is None:
            if boxes:
                break
            return "", len(text)
        following, before = before, box.start
        if box.end > following and (boxes or denied):  # This box holds the one that was read.
            if not _OUTER_BOX.fullmatch(text, box.start, following):
                return "", box.end
        elif not box.content.isdigit() and _PLACEHOLDER.fullmatch(box.content):
            continue
        elif boxes and not hedges.stand_together(text[box.end : boxes[0].start]):
            break
        elif denied and (box.content == denied or following - box.end > 20):
            return "", end
        elif hedges.is_denied(text, box.start):  # In `4, not 5`, the earlier box is the answer.
            if boxes:
                break
            end, denied = box.end, box.content
        elif hedges.is_withdrawn(text, box.end) or _is_an_operand(text, box.start, box.end):
            if boxes and hedges.is_withdrawn(text, box.end):
                break
            return "", max(end, box.end)
        else:
            end, denied = end if boxes else box.end, ""
            boxes.insert(0, box)
    else:
        if not boxes or last_box(text, before):
            return "", len(text)
    if not boxes:
        return ("", end) if denied else None
    contents = [
        hedges.alternative_before(text, boxes[0].start, boxes[0].content),
        *(box.content for box in boxes),
        hedges.alternative_after(text, end, boxes[-1].content),
    ]
    return ", ".join(dict.fromkeys(filter(None, contents))), end


def _stands_alone(text: str, start: int) -> bool:
    """A quick check that no operator, hedge, denial or other box stands before this box."""
    before = text[max(start - 12, 0) : start].rstrip("$ \n").removesuffix("\\(").rstrip()
    return (
        before[-1:] in "=:["
        or (
            before[-1].isalpha()
            and "\\" not in before
            and not _WORD_BEFORE.search(text, start - 20, start)
        )
    ) and not (hedges.may_be_hedged(text, start) or text.find("box", 0, start) >= 0)


def _is_an_operand(text: str, start: int, end: int) -> bool:
    near = text, start - 20, start
    is_second = _OPERATOR_BEFORE.search(*near) or _WORD_BEFORE.search(*near)
    return bool(is_second or _OPERATOR_AFTER.match(text, end))
