"""Telling an option's letter from a word or a symbol, and an option's text from other text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rlprep_verl.choices.words import AND, BECAUSE, OPTION, OR
from rlprep_verl.labels import LABELS, PLACES

LINE_CHARS = 400

_FULL_WIDTH = re.compile("[\uff01-\uff5e]")
# Bengali has two sets: its first four consonants, and the one in MMMLU's evaluation.
_NATIVE = dict(zip("أبجدকখগঘঅবডঢ", "ABCD" * 3, strict=True))
_SCRIPTS = "\u0621-\u065f\u0980-\u09ff"
# Arabic writes its word for `and` against the next letter.
_NATIVE_LETTER = re.compile(
    rf"([{''.join(_NATIVE)}])(?<![{_SCRIPTS}]{{2}}.)(?<![\u0621-\u0647\u0649-\u065f\u0980-\u09ff].)"
    rf"\u0640?(?![{_SCRIPTS}])"
)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff\r]")

# A letter stands beside Chinese characters as it would beside spaces, so `\w` is too wide.
_IN_WORD = "0-9A-Za-z\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff"
_OPENING = r"[*_$(\[{\"'`“「【]|\\[(\[]|\\[a-z]{2,10}\{"
_CLOSING = r"[*_$)\]}\"'`”」】]|\\[)\]]"
LABEL = re.compile(
    rf"(?<![{_IN_WORD}\\°^'\u2019])(?P<noun>{OPTION} ?)?(?:{_OPENING}){{0,8}}"
    rf"(?P<letters>[A-Z]{{1,10}}|[a-z](?=\)|[.*}}$ ]{{0,4}}(?:</|$)))"
    # What follows shows no word (`I'm`, `B-cell`, `B.C.`) and no formula (`B_1`, `C = 2`, `B+`).
    rf"(?![{_IN_WORD}^+#]|[-.'\u2019_][a-z]|_[{{\d]|\.[A-Z]\.| ?[=+] ?\w|\([a-z\d]\))"
    rf"(?P<closing>(?:{_CLOSING}){{0,8}}(?: ?(?:选?项|번))?)",
    re.MULTILINE,
)
# These are words too, in English or in a Romance language.
_WORDS = "AEIOUYaeiouy"
_NEXT_WORD = re.compile(
    rf" (?!{OR}|{AND}|{BECAUSE}|(?:is|are|was|would|must|seems|which|with|for|ist|est?|[éè])\b)"
    r"[A-Za-z\u00c0-\u024f]"
)
_SEPARATOR = re.compile(r"[ *.,:、(\-\u2013—]{0,6}")
_MARKUP = re.compile(r"\\(?:text\w{0,2}|[ ,()])|[*${}\"]")
_WORD_GOES_ON = re.compile(rf"[{_IN_WORD}]|[.,/]\d")


class Label(NamedTuple):
    letters: tuple[str, ...]
    """More than one for a run such as `AC`."""
    start: int
    end: int
    """Past the option's own text, if that follows."""
    is_plain: bool
    """No bracket, word or option's text shows that it stands for an option."""


class Options:
    """One row's options. With none at hand, any of `count` letters may be one."""

    def __init__(self, texts: Sequence[str], count: int) -> None:
        self.texts = texts
        self.count = count

    def members(self, letter: str) -> set[str]:
        """The options that a label's letter stands for."""
        return {letter}

    def has(self, letter: str) -> bool:
        return PLACES[letter] < self.count

    def text(self, letter: str) -> str:
        place = PLACES[letter]
        return " ".join(folded(self.texts[place]).split()) if place < len(self.texts) else ""

    def letter_of(self, text: str) -> str | None:
        """The option whose text this is. Case counts only where it tells two options apart."""
        if not (said := _bare(text)):
            return None
        texts = [_bare(folded(option)) for option in self.texts]
        if said in texts:
            return LABELS[texts.index(said)]
        alike = [n for n, option in enumerate(texts) if option.lower() == said.lower()]
        return LABELS[alike[0]] if len(alike) == 1 and len(said) > 2 else None

    def label(self, match: re.Match[str]) -> Label | None:
        """What a match of `LABEL` stands for, unless it is a word."""
        text, run, end = match.string, match["letters"], match.end()
        is_plain = not (match["noun"] or match["closing"])
        if len(run) > 1 and PLACES.get(run, self.count) >= self.count:
            is_run = list(run) == sorted(set(run)) and PLACES[run[-1]] < min(self.count, 8)
            return Label(tuple(run), match.start(), end, is_plain) if is_run else None
        letter = run.upper()
        if len(text) - end > 1 and (past := self.past_own_text(letter, text, end)):
            return Label((letter,), match.start(), past, False)
        # A small one may also be where a sentence breaks off: `The answer is a`.
        breaks_off = end == len(text) and run.islower() and text[-3:-2].isalpha()
        if is_plain and run in _WORDS and (breaks_off or _NEXT_WORD.match(text, end)):
            return None
        return Label((letter,), match.start(), end, is_plain)

    def past_own_text(self, letter: str, text: str, start: int) -> int | None:
        """Where the option's text ends, if it stands here. It may name letters: `(D) A and B`."""
        if not (own := self.text(letter).removesuffix(".").lower()):
            return None
        for begin in range(start, past_separator(text, start) + 1):
            end = begin + len(own)
            said = text[begin:end]
            if said.lower() == own and not _WORD_GOES_ON.match(text, end):
                # Case alone may tell two options apart, as with the genotypes `Bb` and `bb`.
                is_another = said in self.texts and said not in self.text(letter)
                return None if is_another else end
        return None


def folded(text: str) -> str:
    """With ASCII for full-width forms, and for the Arabic and Bengali names of options."""
    if text.isascii() and "\r" not in text:
        return text
    text = text.replace("\uff0c", ",")  # The commonest by far, and cheaper to replace apart.
    text = _FULL_WIDTH.sub(lambda wide: chr(ord(wide[0]) - 0xFEE0), _INVISIBLE.sub("", text))
    text = _NATIVE_LETTER.sub(lambda native: _NATIVE[native[1]], text)
    return text.replace("\u3000", " ").replace("\xa0", " ")


def past_separator(text: str, start: int) -> int:
    separator = _SEPARATOR.match(text, start)
    return separator.end() if separator else start


def _bare(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split()).rstrip(".。")
