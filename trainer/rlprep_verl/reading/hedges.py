"""What the words around an answer do to it: offer another, deny it, or take it back.

Every search here reads a short stretch of text beside the answer.
"""

import re

from rlprep_verl.notation.latex import tidied
from rlprep_verl.notation.numerals import read_number
from rlprep_verl.notation.vocabulary import (
    BOUND,
    COULD_BE,
    HEDGE_CUE,
    INTERJECTION,
    MAYBE,
    OR,
    any_of,
)
from rlprep_verl.notation.wording import CARDINAL

NEAR = 200
"""How many characters beside an answer can bear on it."""
_LEAD_CHARS = 40  # A hedge or a denial stands at most this far before its answer.

CORRECTION = re.compile(
    r"(?i:\b(?:wait|wrong|incorrect|mistake|error|oops|sorry|actually|instead|correction"
    r"|no(?=[,.!])|not (?:right|correct)|on (?:reflection|second thought))\b)|不对|错|更正"
)
"""The words with which a response changes its mind."""

_OTHERWISE = any_of(r"otherwise|another possib\w+|also possible")
_MAYBE = f"(?:{MAYBE}|{COULD_BE}|{_OTHERWISE})"
_HEDGE = re.compile(f"{OR}|{_MAYBE}")
_HEDGE_CUE = re.compile(f"{HEDGE_CUE}|could|might|may|otherwise|another|also")
# Spacing, Markdown's bold, and the marks that open or close a formula or text in one.
_FILLER = r"(?:[\s$*~]|\\[][() ,;!]|\\q?quad|\\text\{|\}|</answer>){0,20}"
_VALUE = (
    r"(?P<value>(?<=\$)[^$\n]{1,60}(?=\$)|(?<=\\\()[^\n]{1,60}?(?=\\\))"
    r"|-?\d(?:[\d/]|[.,]\d){0,60}(?:\\?%)?|-?\\(?:[dt]?frac|sqrt|pi)[^\s$]{0,60}"
    r"|\(?[B-HJ-Z]\b\)?|\(?A\b(?! \w)\)?)"
)
_ALTERNATIVE_AFTER = re.compile(
    rf"{_FILLER}(?:[a-z]{{1,12}}\b)?[.,;]?{_FILLER}\(?(?:(?:but|though|although) )?"
    rf"(?:it |that |the answer )?(?:{OR}|{_MAYBE})(?P<words>(?:[ ,:]{{1,3}}[A-Za-z']+\b){{0,5}}?)"
    rf"[,:]?{_FILLER}(?:####\s?|<answer>|\\boxed\{{|[a-z] ?= ?)?{_VALUE}"
)
_LIST_AFTER = re.compile(
    rf"{_FILLER}(?:[,;]|,? ?and\b|to\b){_FILLER}(?P<value>-?\d[\d./,; ]{{0,60}}?)"
    rf"{_FILLER}(?:\.?$|\.\s)"
)
# `No, 13.` and `Actually it is 13.` end with the value, where `Wait, 13 - 1 = 12` only checks.
_CORRECTION_AFTER = re.compile(
    rf"{_FILLER}[.,;!]?\s{{0,4}}(?i:(?:(?!no\.){INTERJECTION}\W{{1,3}}){{1,4}}"
    rf"(?:it is |it's |I mean |make that )?){_FILLER}(?P<value>-?\d(?:[\d/]|[.,]\d){{0,60}})"
    rf"{_FILLER}(?:[.!]?$|[.!]\s)"
)
_OPEN_ENDED = re.compile(rf"{_FILLER}or (?:{BOUND}|not|{CARDINAL})\b")
_ALTERNATIVE_BEFORE = re.compile(
    r"(?:(?P<name>(?<![-+*/^\w\\])[a-z] ?= ?)?(?<![\w^{/.])(?P<plain>-?\d[\d./]{0,30}|\(?[A-Z]\)?)"
    r"|\$(?P<formula>[^$=\n]{1,60})\$)"
    rf"{_FILLER}(?P<comma>,)?{_FILLER}(?:{OR}|{_MAYBE})(?:,? {_MAYBE}| else| even)?,?"
    rf"{_FILLER}(?(name)(?:(?P=name))?) ?\Z"
)
# With `either` or `maybe`, whatever stands before `or` is an alternative.
_PLAIN_DOUBT_BEFORE = re.compile(
    rf"(?:\b[Ee]ither ([^\n]{{1,60}}?) or|(\S{{1,30}}) or {_MAYBE}){_FILLER}\Z"
)
# Every denial contains one of these fragments, which are quicker to search for than the whole.
_DENIAL_CUE = re.compile(
    r"not|NOT|never|n't|rong|ncorrect|rather|instead|If the|if the|uppose|anything|\\ne|≠|!=|不"
)
_HEDGE_BEFORE = re.compile(rf"(?:{OR}|{_MAYBE})(?:[ ,]{{1,3}}[A-Za-z']+\b){{0,4}}[\s*,:]{{0,9}}\Z")
_OR_BEFORE = re.compile(rf"{OR}(?:[ ,]{{1,3}}[A-Za-z']+\b){{0,4}}[\W]{{0,9}}\Z")
_ANOTHER_MARKER = re.compile(r" or (?:\w{1,12} ){0,3}(?:[Aa]nswer(?: is|:)|####|<answer>)")
_OR_AFTER = re.compile(rf"[\s.,(]{{0,4}}{OR}")
_DENIAL_BEFORE = re.compile(
    r"(?:(?:\b(?:not|NOT|never|cannot)|n't)(?: be| equal(?: to)?"
    r"| (?:think|believe|sure|true)(?: that)?(?: it is| it's| the(?: answer is)?)?)?"
    r"|\b(?:[Ww]rong|[Ii]ncorrect)(?: answer(?: is| would be)?)?|\brather than|\binstead of"
    r"|\b(?:[Ii]f|[Ss]uppose) the"
    rf"|\banything but|\\neq?|≠| !=|不是|不等于){_FILLER}\Z"
)
_RETRACTION = re.compile(
    rf"{_FILLER}[.,;!(\s]{{0,6}}(?:{INTERJECTION}\W{{1,4}}){{0,4}}"
    r"(?:(?:that|this|it|which)(?: answer)? ?)?"
    r"(?:(?:is|was|'s|would be|must be) (?:\w+ly )?(?:wrong|incorrect|false|a mistake)"
    r"|(?:(?:is|was|'s) not|isn't|can't be|cannot be) (?:right|correct|the (?:\w+ )?answer))\b",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(
    r"(?i:\b(?:so|thus|hence|therefore|then|now|next|final|finally|total|gives?|giving|get"
    r"|means|which|i\.e)\b)|\\(?:implies|[Rr]ightarrow|Longrightarrow|approx)|所以|因此|^\W*=\W*$"
)
_SENTENCE_END = re.compile(r"[.!?](?=[\s$\\])|。")
_WORD = re.compile(r"(?<![\\A-Za-z])(?!and\b)[A-Za-z]{3}|[\u4e00-\u9fff]{2}")
_NEXT_PART = re.compile(r"\n\W{0,4}(?:[Pp]art )?(?:\((?:[b-h2-9]|i{2,3}|iv)\)|[b-h]\))")


def stand_together(gap: str) -> bool:
    """Whether two answers with this text between them are alternatives, or parts of one answer.

    If not, the second follows from the first or corrects it, and counts alone.
    """
    if len(gap) > NEAR:
        return False
    if _OR_BEFORE.search(gap):
        return True
    if CORRECTION.search(gap):
        return False
    *earlier, sentence = _SENTENCE_END.split(gap)
    if _HEDGE_BEFORE.search(sentence.rstrip("$\\([ ")) or _NEXT_PART.search(gap):
        return True
    if _CONCLUSION.search(gap):
        return False
    return not _WORD.search(gap) or (not earlier and gap.count("\n") < 2)


def alternative_after(text: str, end: int, answer: str) -> str | None:
    """Another value that is offered after the answer, as in `5 or 6` and `5. Maybe 6`."""
    after = text[end : end + NEAR]
    found = _ALTERNATIVE_AFTER.match(after) or _LIST_AFTER.match(after)
    found = found or _CORRECTION_AFTER.match(after)
    if not found or _is_same(found["value"], answer):
        return None
    # `Alternatively, we can add 3` begins another way to the same answer.
    words = found.groupdict().get("words") or ""
    is_offered = len(words.split()) < 2 or re.search(
        r"\b(?:is|be|it's|maybe|perhaps|possibly|even|[Aa]nswer)$", words
    )
    return found["value"].strip() if is_offered else None


def alternative_before(text: str, start: int, answer: str) -> str | None:
    """Another value that is offered before the answer, as in `either 4 or 5`."""
    if not _follows_hedge(text, start):
        return None
    if not (found := _ALTERNATIVE_BEFORE.search(text, start - 100, start)):
        found = _PLAIN_DOUBT_BEFORE.search(text, start - 100, start)
        return (found[1] or found[2]).strip(" $,") or "?" if found else None
    value = found["plain"] or found["formula"]
    # A formula and a comma, as in `$2^3$, or 8`, are the usual way to work out a value.
    if found["formula"] and (found["comma"] or value.endswith(",")):
        return None
    return None if _is_same(value, answer) else value


def may_be_hedged(text: str, start: int) -> bool:
    """Whether a hedge or a denial may stand before this place. As a rule, none does."""
    return _follows_hedge(text, start) or bool(_DENIAL_CUE.search(text, start - _LEAD_CHARS, start))


def follows_or(text: str, start: int) -> bool:
    """Whether `or`, and at most a few words, stand before this place."""
    return _follows_hedge(text, start) and bool(_OR_BEFORE.search(text, start - _LEAD_CHARS, start))


def offers_another(line: str) -> bool:
    """Whether a line goes on from its answer to `or the answer is`, or to another marker."""
    return bool(_ANOTHER_MARKER.search(line))


def without_or(text: str) -> str:
    """The text up to the `or` at its end."""
    found = _OR_BEFORE.search(text, max(len(text) - _LEAD_CHARS, 0))
    return text[: found.start()] if found else text


def goes_on_with_or(text: str, end: int) -> bool:
    """Whether `or` comes next. An answer in words can be followed by any other words."""
    return bool(_OR_AFTER.match(text, end))


def is_denied(text: str, start: int) -> bool:
    """Whether the words before this place say that what follows is not the answer."""
    near = text, start - _LEAD_CHARS, start
    return bool(_DENIAL_CUE.search(*near) and _DENIAL_BEFORE.search(*near))


def is_withdrawn(text: str, end: int) -> bool:
    """Whether the words after an answer call it wrong, or make it only a bound."""
    return bool(_RETRACTION.match(text, end, end + NEAR) or _OPEN_ENDED.match(text, end))


def _follows_hedge(text: str, start: int) -> bool:
    """This runs for nearly every response, so the slow pattern is tried only at a cue."""
    lead = text[max(start - _LEAD_CHARS, 0) : start].lower()
    return any(_HEDGE.match(lead, cue.start()) for cue in _HEDGE_CUE.finditer(lead))


def _is_same(one: str, other: str) -> bool:
    """`0.5 or 1/2` is one value written twice, and so is `0.5 or 50%`."""
    if max(len(one), len(other)) > NEAR:
        return False
    one, other = tidied(one), tidied(other)
    first, second = read_number(one.removesuffix("%")), read_number(other.removesuffix("%"))
    if not (first and second):
        return one == other
    return first.equals(second) or (one.endswith("%") and first.equals(second.times(100)))
