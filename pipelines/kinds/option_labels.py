"""Finds the labels of a choice's options, such as `A)` or `(2)`, in lists and in running text.

Labels count only where they run in order from the first. A function raises ValueError, with the
reason, for a text that can be read in two ways.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rlprep.schemas.choice import LETTERS

_NAME = r"(?P<name>[A-Za-z\uff21-\uff3a\uff41-\uff5a]|[0-9]{1,2})"
_OPENING = r"(?:\*\*)?(?:[(\[\uff08\u3010] ?)?"
_CLOSING = r"(?P<closing> ?[)\]\uff09\u3011](?:[.:\uff0e\u3001](?=\s))?| ?[.:\uff0e\u3001\uff1a])"
_LABEL = rf"{_OPENING}{_NAME}{_CLOSING}(?:\*\*(?=\s))?"
_LEADING = re.compile(rf"{_OPENING}{_NAME}(?:{_CLOSING}(?:\*\*(?=\s))?| [-\u2013](?= )|(?=\s))")
# Chinese exams set no space before a label, also where the option before it ends in a formula.
_BOUNDARY = r"(?<![^\s,;:?\u3000-\u9fff\uff01-\uff1f])|(?<=[0-9$})])(?=\(?[A-Z])"
_IN_TEXT = re.compile(f"(?:{_BOUNDARY}){_LABEL}")
_STYLES = dict.fromkeys(")]\uff09\u3011", ")") | dict.fromkeys(":\uff1a", ":")
_CITES = re.compile(r"(?i)\s*(?:only$|[=+*/<>] |(?:and|or|[,&\u548c\u4e0e])\s*\(?\w\b)")
_SURNAME = re.compile(r"(?!(?:Yes|No|True|False)\b)[A-Z][\w'.-]*(?: [A-Z][\w'.-]*)*")
_HEADING = re.compile(
    r"(?i)(?:^|(?<=\s))(?:(?:answer )?(?:options|choices)|\u9009\u9879) ?[:\uff1a]\Z"
)
_CUE = re.compile(r"(?i)\n *(?:answer|\u7b54\u6848) ?[:\uff1a]\Z")
_MOST_LABELS = 200
_REMEDY = "Put each option on a line of its own, or give `options` a list"


class Label(NamedTuple):
    name: str
    style: str
    """`)`, `.` or `:`, or nothing if only a space or a dash follows the name."""
    start: int
    end: int

    @property
    def place(self) -> int:
        return place_named(self.name)

    @property
    def alphabet(self) -> tuple[bool, bool]:
        return self.name.isdigit(), self.name.isupper()


class Labelled(NamedTuple):
    texts: list[str]
    first: str | None
    """The first option's label, which is `A`, `a`, `0` or `1`. None if there were no labels."""


def place_named(name: str) -> int:
    """A letter's index in the alphabet, or a number's value."""
    return int(name) if name.isdigit() else LETTERS.index(name.upper())


def is_run(names: Sequence[str]) -> bool:
    """Whether the labels are A, B, C, or numbers that count up from 0 or 1."""
    places, kinds = [place_named(name) for name in names], {name.isdigit() for name in names}
    first = int(kinds == {True} and places[0] == 1)
    return len(kinds) == 1 and places == list(range(first, first + len(names)))


def unlabelled(texts: list[str]) -> Labelled:
    """The options without their labels, which may be doubled. Every option must have its own."""
    once = _cut_once(texts)
    return once if once.first is None else Labelled(_cut_once(once.texts).texts, once.first)


def are_out_of_order(texts: list[str]) -> bool:
    """Whether the options have letters for labels, but shuffled or with one left out."""
    labels = _leading(texts)
    if not labels or any(label.name.isdigit() or label.style != ")" for label in labels):
        return False
    if any(_CITES.match(text, label.end) for text, label in zip(texts, labels, strict=True)):
        return False
    places = [label.place for label in labels]
    is_near = len(set(places)) == len(places) and min(places) == 0 and max(places) <= len(places)
    return is_near and places != list(range(len(places)))


def split_options(text: str) -> Labelled | None:
    """The options in a text that starts with the first one's label, or None if it doesn't."""
    labels = _labels_in(text := text.strip())
    if not (labels and labels[0].start == 0 and is_run([labels[0].name])):
        return None
    return _split(text, labels)


def split_question(text: str) -> tuple[str, Labelled] | None:
    """A question and the lettered options at its end, or None if it has none."""
    labels = _labels_in(text := _CUE.sub("", text.strip()).rstrip())
    starts = [
        index
        for index, label in enumerate(labels)
        if label.name in "Aa"
        and not _CITES.match(text, label.end)
        and any(_follows(label, other, 1) for other in labels[index + 1 :])
    ]
    starts = [index for index in starts if _starts_line(text, labels[index])] or starts
    if len(starts) > 1:
        raise ValueError(f"the options could start at either of two labels A. {_REMEDY}")
    if not starts or not (options := _split(text, labels[starts[0] :])):
        return None
    return _HEADING.sub("", text[: labels[starts[0]].start].rstrip()).rstrip(), options


def _label(match: re.Match[str]) -> Label:
    closing = (match["closing"] or "").strip()
    style = _STYLES.get(closing[0], ".") if closing else ""
    return Label(unicodedata.normalize("NFKC", match["name"]), style, *match.span())


def _is_part_of_a_value(text: str, label: Label) -> bool:
    """As in `1.5`, `2:30`, `1 apple`, `A.D.` and `A:B`."""
    closing, rest = text[label.end - 1], text[label.end : label.end + 2]
    if label.name.isdigit():
        return not label.style or (closing in ".:" and bool(rest[:1].strip()))
    pattern = {".": r"[A-Za-z]\.", ":": r"[A-Za-z]\b"}.get(closing)
    return bool(pattern and label.style != ")" and re.match(pattern, rest))


def _leading(texts: list[str]) -> list[Label]:
    """Each option's label, or none if any option lacks one."""
    labels = []
    for text in texts:
        if not (match := _LEADING.match(text)) or _is_part_of_a_value(text, label := _label(match)):
            return []
        labels.append(label)
    return labels if len(labels) > 1 else []


def _cut_once(texts: list[str]) -> Labelled:
    labels = _leading(texts)
    if not (labels and is_run([label.name for label in labels])):
        return Labelled(texts, None)
    rests = [text[label.end :].strip() for text, label in zip(texts, labels, strict=True)]
    styles = {label.style for label in labels}
    may_be_initials = len(texts) == 2 and styles <= {".", ""} and labels[0].name.isupper()
    # Each of these may be the options' own words: `A major`, `(A) and (B)`, `A. Lincoln`.
    is_wording = (
        styles == {""}
        or all(not rest or _CITES.match(rest) for rest in rests)
        or (may_be_initials and ("" in styles or all(map(_SURNAME.fullmatch, rests))))
    )
    return Labelled(texts, None) if is_wording else Labelled(rests, labels[0].name)


def _labels_in(text: str) -> list[Label]:
    labels: list[Label] = []
    for match in _IN_TEXT.finditer(text):
        if not _is_part_of_a_value(text, label := _label(match)):
            labels.append(label)
        if len(labels) > _MOST_LABELS:
            raise ValueError(f"over {_MOST_LABELS} places in it could be labels. {_REMEDY}")
    # Labels are doubled throughout or not at all. `Vitamin B. B. Iron` has no doubled one.
    pairs = list(zip(labels[::2], labels[1::2], strict=False))
    is_doubled = len(labels) == 2 * len(pairs) and all(
        one.place == two.place and not text[one.end : two.start].strip(" ") for one, two in pairs
    )
    return labels[::2] if is_doubled else labels


def _starts_line(text: str, label: Label) -> bool:
    return not text[text.rfind("\n", 0, label.start) + 1 : label.start].strip(" \t-*")


def _follows(first: Label, other: Label, steps: int) -> bool:
    is_alike = (other.alphabet, other.style) == (first.alphabet, first.style)
    return is_alike and other.place == first.place + steps


def _run(labels: list[Label]) -> list[Label]:
    """The first label, and the earliest of each that follows it in order."""
    run = labels[:1]
    for label in labels[1:]:
        if _follows(run[0], label, len(run)):
            run.append(label)
    return run


def _split(text: str, labels: list[Label]) -> Labelled | None:
    on_lines = [labels[0], *(label for label in labels[1:] if _starts_line(text, label))]
    is_by_line = len(_run(on_lines)) > 1
    if is_by_line:
        # Within a line only a further option matters, and `D. E. coli` or `D. Vitamin E.` is none.
        last = _run(on_lines)[-1]
        further = [
            label
            for label in labels
            if label.start > last.end
            and label.place > last.place
            and text[last.end : label.start].strip()
            and text[label.end :].strip()
        ]
        labels = sorted({*on_lines, *further}, key=lambda label: label.start)
    if len(run := _run(on_lines if is_by_line else labels)) < 2:
        return None
    _require_one_reading(text, labels, run)
    ends = [*(label.start for label in run[1:]), len(text)]
    texts = [text[label.end : end].strip() for label, end in zip(run, ends, strict=True)]
    for ending in (",", ";", "\uff0c", "\uff1b", "\n-", "\n*"):
        if all(option.endswith(ending) for option in texts[:-1]):
            texts = [option.removesuffix(ending).rstrip() for option in texts]
    if not all(texts):
        raise ValueError(f"the label {run[texts.index('')].name} has no text, or is no label")
    if "\n" in texts[-1] and not any("\n" in option for option in texts[:-1]):
        raise ValueError("the lines after the last option may or may not belong to it")
    return Labelled(_cut_once(texts).texts, run[0].name)


def _require_one_reading(text: str, labels: list[Label], run: list[Label]) -> None:
    for before, label in pairwise(labels):
        if label in run or label.alphabet != run[0].alphabet:
            continue
        owner = [each for each in run if each.start < label.start][-1]
        if _follows(owner, label, 0):
            raise ValueError(
                f"the label {label.name} stands twice, so it splits two ways. {_REMEDY}"
            )
        is_initial = before == owner != run[-1] and not text[owner.end : label.start].strip()
        is_next = owner == run[-1] and label.place == owner.place + 1
        is_skipped = _follows(run[-1], label, 1) or _follows(run[-1], label, 2)
        if is_next or (is_skipped and not is_initial):
            raise ValueError(f"{label.name} may be a label that is out of order. {_REMEDY}")
