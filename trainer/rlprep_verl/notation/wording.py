"""The words around a value that make it another value, or take it back.

Nouns can't be listed, but these can: number words, operators, comparisons and denials are closed
classes of a language.
"""

import re
import unicodedata

from rlprep_verl.notation.vocabulary import BOUND, MAYBE, OR

_SCALES = {
    "dozen": 12,
    "hundred": 10**2,
    "thousand": 10**3,
    "k": 10**3,
    "lakh": 10**5,
    "million": 10**6,
    "crore": 10**7,
    "billion": 10**9,
    "trillion": 10**12,
}
# A capital K after a space is kelvin.
_SCALE = re.compile(
    rf"(?! K\b) ?(?i:({'|'.join(_SCALES)})s?\b)| ?([百千万萬亿億])(?![米克瓦卡焦帕])"
)

CARDINAL = (
    r"(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)(?:teen|ty))\b"
)
"""A number in words. `one` is left out, since it is also a pronoun."""

OPERATOR_BEFORE = (
    r"(?:\b(?:minus|negative|twice|(?:half|square root|cube root|reciprocal) of)|负|根号|分之)"
)
OPERATOR_AFTER = (
    rf"(?:(?:{'|'.join(scale for scale in _SCALES if scale != 'k')}|tenth)(?:th)?s?\b"
    r"|(?:squared|cubed|factorial|doubled|tripled|halved|negated|and a (?:half|third|quarter))\b"
    r"|(?:plus|minus|times|(?:divided|multiplied) by|(?:less|more|fewer) than) \$?-?[0-9])"
)
"""These two make a value part of a larger expression wherever they stand, even outside its box."""

_NUMBER_WORD = (
    r"zero|half|halves|thirds?|quarters?|(?:four|fif|six|seven|eigh|nin|twelf|\w+een|\w+ie)ths?"
    r"|tens|\w*illion\w*|milliard\w*|mill[oó]n\w*|mil[hi][oõã]\w+"
    r"|mil|mille|mila|tausend|тыс\w*|миллион\w*|миллиард\w*"
    r"|bn|mn|pi|point [a-z]+"
)
_OPERATOR = (
    r"negative|reversed|inverse|reciprocal"
    r"|repeating|recurring|radical|root|sqrt|plus|minus|divided by|multiplied by|raised to"
    r"|to the (?:power|\w+th|second|third)|times (?:(?!a \w)[a-z]\b|pi\b|itself|the)"
    r"|over [0-9a-z]\b|choose|mod(?:ulo)?|out of [0-9]|[ap]\.?m\.?|b\.?c\.?e?"
)
_HEDGE = rf"{OR}|{MAYBE}|probably|sorry|(?:could|might|may)(?: \w+)? be"
# These words count anywhere in the rest of the clause, as in `5 apples or more`.
_TAKEN_BACK = (
    rf"\b(?:{_HEDGE})\b(?:[^.0-9]{{0,20}}[0-9]| {CARDINAL})"
    rf"|\b(?:or|and) (?:{BOUND}|not|a (?:half|third|quarter))\b"
    r"|\b(?:below zero|at (?:least|most)(?! \w))|\b(?:is|was) ?(?:wrong|incorrect|not|n't|too)\b"
    r"|\b(?:and|to) -?\$?[0-9]|或|以[上下]|左右|不对|错"
)
_AFTER = re.compile(
    rf"[ (]*(?P<word>{OPERATOR_AFTER}|(?:{_NUMBER_WORD}|{_OPERATOR})(?!\w))"
    r"| ?(?:h|hours?|hrs?|minutes?|feet|foot|ft|pounds?|lbs?|years?|days?|dollars?),? [0-9]"
    rf"|[^.0-9]{{0,40}}?(?:{_TAKEN_BACK})"
    r"|[^.0-9]{0,30}\( ?-?[0-9.,]+\?? ?\)",
    re.IGNORECASE,
)
_BEFORE = re.compile(
    r"(?:\b(?P<word>than|at least|at most|up to|above|below|under|over|almost|nearly|except"
    r"|double|(?:half|root|square|cube|log|inverse|opposite|reciprocal)(?: of)?)"
    r"|(?:\bnot|n't|\bnever|\bcannot)(?: (?:be|equal|to|exactly|really|simply)){0,3}"
    rf"|(?:[0-9][^.0-9]{{0,30}}|\b{CARDINAL},? )\b(?:{_HEDGE})|{OPERATOR_BEFORE}"
    r"|零下|不是|不等于|[大小]于|至[少多]|或)[ (]*$",
    re.IGNORECASE,
)
_LEADING_UNIT = re.compile(
    r"(?: ?(?!(?:an?|the|in|on|at|as|of|to|by|for|from|with|is|are|and|so|because|since|which|each"
    r"|when|if|or|after|before|that|will|was|were|total|left|long|wide|high|tall|away|old|more"
    r"|exactly)\b)(?:%|\^\\circ|[^\W\d_]+(?:\^[23])?/?)){0,4}"
)
_TYPESETTING = re.compile(r"\\text|[{}]")


def words_of(text: str) -> str:
    return _TYPESETTING.sub("", text)


def leading_unit(after: str) -> str:
    """The words after a value in a sentence that could be its unit."""
    unit = _LEADING_UNIT.match(after)
    return unit[0].strip() if unit else ""


def scaled_by(after: str, question: str) -> tuple[int, str]:
    """The factor of a leading `million` or `万`, and the words that are left."""
    factor = 1
    while (scale := _SCALE.match(after)) and not _is_asked_in(scale[1] or scale[2], question):
        factor *= _SCALES[scale[1].lower()] if scale[1] else int(unicodedata.numeric(scale[2]))
        after = after[scale.end() :]
    return factor, after[scale.end() :] if scale else after


def changes_the_value(before: str, after: str, question: str) -> bool:
    """Whether the words on either side of a value make it another, or take it back."""
    if (match := _BEFORE.search(before[-50:])) and not (
        match["word"] in ("at least", "at most") and _asks_for_a_bound(question)
    ):
        return True
    if match := _AFTER.match(after):
        return not (match["word"] and _is_asked_in(match["word"], question))
    # Unicode knows the numerals of every script.
    first = after.lstrip()[:1]
    return first.isalpha() and first.isnumeric() and not _is_asked_in(first, question)


def _is_asked_in(word: str, question: str) -> bool:
    """After `How many quarters`, or `in millions`, the word is the answer's unit."""
    asking = rf"(?:(?:how many|number of|\bin) |多少|几){re.escape(word.removesuffix('s'))}"
    return len(word) > word.isascii() and re.search(asking, question, re.IGNORECASE) is not None


def _asks_for_a_bound(question: str) -> bool:
    return re.search("least|most|fewest|minimum|maximum|need|must", question) is not None
