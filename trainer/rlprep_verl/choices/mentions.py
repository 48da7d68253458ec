"""What a passage says of each option that it names."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rlprep_verl.choices import words
from rlprep_verl.choices.letters import LABEL, LINE_CHARS, Label, Options

_MAX_MENTIONS = 300
_LEAD_CHARS = 120
_NEGATION_CHARS = 20
_JOINT = re.compile(rf"(?:[ ,、/&|~\-\u2013]|{words.OR}|{words.AND}){{1,6}}")
# Each finds the last boundary, since the match before it is greedy. `e.g.` ends no sentence.
_SENTENCE_START = re.compile(r"(?s:.*)(?:(?<!e\.g)[.!?]\s|[\n。!?])")
_CLAUSE_START = re.compile(r"(?s:.*)(?:(?<![Ff]or example)(?<!e\.g\.)[,;则]|\b(?:but|so|then)\b)")
_SENTENCE_END = re.compile(r"[.!](?=[\s*]|$)|[\n。?؟]|</|<eo|$")
_NOT = re.compile(words.NOT)
_SUPPOSING = re.compile(words.SUPPOSING)
_OFFERING = re.compile(
    rf"{words.MAYBE}.{{0,30}}$|{words.OR}\W{{0,4}}(?:(?:is it|else|the|la) )?$|^\W*{words.OR}"
    rf"|^\W*{words.AND}\W*$|\b[Aa]lso\W*$"
)
_CORRECTING = re.compile(rf"{words.ON_REFLECTION}\W{{0,4}}(?:[Ii]t['\u2019]s |[Ii]t is |是)?$")
_NAMING = re.compile(
    r"(?:\b(?:is|be|[Ii]t['\u2019]s|matches|(?:corresponds?|corresponding|closest) to|ist|est?|[éè]"
    rf"|adalah)|[是为即]|{words.THEREFORE})[ ,:*]{{0,4}}$"
)
_IS_RIGHT = re.compile(rf"[ *:.\-)]{{0,4}}{words.IS_RIGHT}", re.MULTILINE)
_IS_WRONG = re.compile(rf"[ *:.\-)]{{0,4}}(?:,? ?which |,)?{words.IS_WRONG}")
_IS_POSSIBLE = re.compile(rf" ?{words.IS_POSSIBLE}")
_IS_IN_DOUBT = re.compile(rf" ?{words.IS_IN_DOUBT}")
_NOTHING_MORE = re.compile(r"[ *.。)]{0,6}(?:$|\(?[A-Z][.)])", re.MULTILINE)


class Stance(Enum):
    RIGHT = auto()  # `B is correct`
    WRONG = auto()  # `not B`, `B is wrong`
    OFFERED = auto()  # `or maybe B`, `no, B`
    SUPPOSED = auto()  # `if it is B`, `is it B?`
    NAMED = auto()  # `the animal is (B)`
    ALONE = auto()  # `B) dog`, as a whole line
    NONE = auto()


class Mention(NamedTuple):
    label: Label
    stance: Stance


def mentions(text: str, start: int, options: Options) -> list[Mention] | None:
    """The options that are named from `start` on, or None if there are too many to read."""
    labels = list(islice(_labels(text, start, options), _MAX_MENTIONS + 1))
    if len(labels) > _MAX_MENTIONS:
        return None
    return [Mention(label, _stance(text, label, options)) for label in labels]


def sentence_before(text: str, end: int) -> str:
    start = max(end - _LEAD_CHARS, 0)
    boundary = _SENTENCE_START.match(text, start, end)
    return text[boundary.end() if boundary else start : end]


def last_clause(sentence: str) -> str:
    boundary = _CLAUSE_START.match(sentence)
    return sentence[boundary.end() :] if boundary else sentence


def sentence_end(text: str, start: int) -> int:
    end = _SENTENCE_END.search(text, start, start + LINE_CHARS)
    return end.start() if end else start


def denial(text: str, label: Label, clause: str) -> Stance | None:
    """Why the option isn't asserted, given the words of its clause that lead up to it."""
    if clause and _SUPPOSING.search(clause):
        return Stance.SUPPOSED
    if clause and _NOT.search(clause):
        return Stance.WRONG
    if len(text) - label.end < 2 and not text.endswith(("?", "؟", "吗", "错")):
        return None
    is_asked = text.startswith(("?", "؟"), sentence_end(text, label.end))
    if is_asked or _IS_IN_DOUBT.match(text, label.end):
        return Stance.SUPPOSED
    return Stance.WRONG if _IS_WRONG.match(text, label.end) else None


def _labels(text: str, start: int, options: Options) -> Iterator[Label]:
    """Letters in a list are one label, since `A, C and D are wrong` is said of them all."""
    held = None
    while match := LABEL.search(text, start):
        label = options.label(match)
        start = label.end if label else match.end()
        if label and held and _JOINT.fullmatch(text, held.end, label.start):
            letters = tuple(dict.fromkeys(held.letters + label.letters))
            held = Label(letters, held.start, label.end, held.is_plain and label.is_plain)
        elif label:
            if held:
                yield held
            held = label
    if held:
        yield held


def _stance(text: str, label: Label, options: Options) -> Stance:
    sentence = sentence_before(text, label.start)
    clause = last_clause(sentence)
    denied = denial(text, label, clause)
    if denied is Stance.WRONG:
        # A negation far back may be about something else: `the others don't bark as loud as B`.
        is_near = denial(text, label, clause[-_NEGATION_CHARS:]) or _NAMING.search(clause)
        return denied if is_near else Stance.NONE
    if _OFFERING.search(clause) or _IS_POSSIBLE.match(text, label.end):
        return Stance.OFFERED
    if denied:
        return denied
    if _IS_RIGHT.match(text, label.end):
        return Stance.RIGHT
    is_last_word = bool(_NOTHING_MORE.match(text, label.end))
    if is_last_word and _CORRECTING.search(sentence):
        return Stance.OFFERED
    # The option's text may come first: `the animal is dog (B)`.
    lead = sentence.removesuffix(f"{options.text(label.letters[0])} ")
    if (is_last_word or not label.is_plain) and _NAMING.search(lead[-24:]):
        return Stance.NAMED
    return Stance.ALONE if is_last_word and not sentence.strip(" *-#") else Stance.NONE
