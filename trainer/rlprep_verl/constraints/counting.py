"""Sentences and words, counted by rules that need no trained model."""

import re
from itertools import pairwise

# The four Hangul fillers are letters to Unicode, but show nothing.
_LETTER_OR_DIGIT = re.compile(r"[^\W_\u115f\u1160\u3164\uffa0]")
_CLOSERS = "\"')]}*"
_OPENERS = "\"'([{*"
_ABBREVIATION = re.compile(
    r"mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|corp|gen|sen|rep|jan|feb|aug|sept?|oct|nov|dec"
    r"|[ap]\.m|u\.[skn]|u\.s\.a|d\.c|ph\.d|[^\W\d_]",
    re.IGNORECASE,
)
_BETWEEN_WORDS = re.compile(
    r"""[\s,;:@#$%&?!*"`()\[\]{}<>\u2018-\u201e]|--|\.\.|'(?=(?i:[smdt]|ll|re|ve)\b)"""
)


def says_something(text: str) -> bool:
    return _LETTER_OR_DIGIT.search(text) is not None


def count_sentences(text: str) -> int:
    """A sentence has a letter or a digit, so a row of full stops adds none."""
    count, is_open = 0, False
    for word, following in pairwise([*text.split(), ""]):
        is_open = is_open or says_something(word)
        if is_open and _ends_sentence(word.rstrip(_CLOSERS).lstrip(_OPENERS), following):
            count, is_open = count + 1, False
    return count + is_open


def _ends_sentence(word: str, following: str) -> bool:
    if not word.endswith("."):
        return word.endswith(("?", "!"))
    if word.endswith("..") or _ABBREVIATION.fullmatch(word[:-1]):
        return False
    return not (word[:-1].isdigit() and following[:1].islower())


def count_capital_words(text: str) -> int:
    """As in IFEval, `WELL-KNOWN` is one word and `DON'T` is two."""
    return sum(word.isupper() for word in _BETWEEN_WORDS.split(text))
