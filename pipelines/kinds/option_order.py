"""Chooses a new order for a row's options, in which each still means what it did."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

_LETTER = r"(?<![\w'])\(?[A-Ja-j]\)?(?![\w'])"
_NAMES_OPTION = re.compile(
    r"(?i:\b(?:option|choice|answer|alternative)s?) \(?(?:[A-J]|[b-j1-9]|a(?! \w))\b"
    r"|(?i:\b(?:first|second|third|fourth|last|previous|next) (?:\w+ )?(?:option|choice|answer))"
    r"|选项 ?[A-J]|[A-J] ?选?项"
)
_CITES = re.compile(
    rf"{_LETTER} ?(?:[,&+/]|and|n?or|but not|und|et|y) ?{_LETTER}|[A-J] ?[和与及或、] ?[A-J]"
    rf"|(?i:\b(?:both|only|neither|either|except|not|same as)) (?:[A-J]\b|\([a-j]\)|[a-j]\W*$)"
    rf"|^\W*{_LETTER} (?:only|alone|is (?:correct|true|right|wrong|false))|^\W*[A-J]+\W*$"
    r"|(?i:\b(?:both|neither) \(?[1-9]\)? |\b(?:former|latter)\b|\b(?:first|last) (?:two|three)\b"
    r"|\b(?:of the|options?|choices?|answers?) (?:below|following)\W*$)"
    r"|[前后][两二三][者项]"
)
_COVERS_OTHERS = re.compile(
    r"(?i)\b(?:the|all|none|both|as|options?|choices?|answers?|statements?|listed|mentioned|of)"
    r" (?:above|preceding|foregoing|previous)\b(?! \d)|^above\b(?! \d)|\b(?:all|none|both|neither)"
    r" of (?:these|them)\W*$|以上[都均皆全答选说各]|上述|anteriores|ci-dessus|oben genannten"
)


def shuffled(question: str, options: Sequence[str], seed: int, *, has_order: bool) -> list[int]:
    """The old place of each option in the new order. The answer plays no part in it.

    Without `has_order` upstream keeps the right option apart, so no letter can mean an option.
    """
    places = list(range(len(options)))
    if any("<image>" in text for text in options):  # Images fill their tags in order.
        return places
    cites = (_CITES.search(text) or _NAMES_OPTION.search(text) for text in options)
    if has_order and (_NAMES_OPTION.search(question) or any(cites)):
        return places
    # Duplicates may differ in their spaces, and must get one order.
    bare = ["".join(unicodedata.normalize("NFC", text).split()) for text in (*options, question)]
    row = hashlib.sha256(json.dumps([seed, bare[-1], sorted(bare[:-1])]).encode()).digest()
    keys = [hashlib.sha256(row + text.encode()).digest() for text in bare]
    covering = [place for place in places if _COVERS_OTHERS.search(options[place])]
    if not has_order:
        return sorted(places, key=lambda place: (place in covering, keys[place]))
    # `None of the above` keeps its place, and the options above it stay above it.
    runs = groupby(places, covering.__contains__)
    return [n for stays, run in runs for n in (run if stays else sorted(run, key=keys.__getitem__))]
