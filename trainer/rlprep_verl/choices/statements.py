"""Finding the option that a response settles on, without a look at the reference.

The last statement of an answer decides. Without one, a verdict on one option does, or a concluding
sentence, or a letter that stands alone. In every case the rest of the response must let it stand.
"""

import re
from typing import NamedTuple

from rlprep_verl.choices import words
from rlprep_verl.choices.afterthoughts import lets_stand
from rlprep_verl.choices.letters import LABEL, LINE_CHARS, Label, Options, folded, past_separator
from rlprep_verl.choices.mentions import (
    Mention,
    Stance,
    denial,
    last_clause,
    mentions,
    sentence_before,
    sentence_end,
)
from rlprep_verl.reading.answers import from_the_end
from rlprep_verl.reading.markers import ANNOUNCEMENT

_MAX_STATEMENTS = 64
_SIGN_OFF_CHARS = 200
_IS = r"(?:is|be)\b"
# These say that the answer follows, whatever it is.
_FIRM = (
    rf"[Aa](?:nswer|NSWER)(?:[*\"]{{0,3}}\s?[:=]"
    r"|(?: to th\w{1,3} \w{1,20})? (?:is|IS|(?:would|must|should) be)\b)"
    rf"|\\boxed|\\fbox|<answer>|{ANNOUNCEMENT}"
)
# These have other uses, and count only before an option.
_LOOSE = (
    rf"[Aa]nswer\b(?! (?:choice |option )?\(?[A-Z]\b)(?:[^.\n]{{0,40}}?\b{_IS}|\**\s?-|\**\n)"
    rf"|[Oo]ption\**:|[Cc]hoice\**:|####"
    r"|(?:[Tt]he|[Mm]y|[Cc]orrect|right|[Bb]est|closest|[Ff]inal|appropriate|accurate|likely|only)"
    rf" (?:option|choice|one|statement|value|match)\b(?! \(?[A-Z]\b)[^.\n]{{0,40}}?\b{_IS}"
    r"|[Ss]elect\b|[Cc]hoose\b|pick\b|go with\b|答案|正确的是"
    r"|选(?<!不选)(?<!不[能应可]选)(?:择|项[是为:]|(?!项))"
    r"|ist die (?:richtige |korrekte )?Antwort"
    r"|(?:opción|opção|alternativa|opzione|option) corre[ct]{1,2}[ae] (?:est?|[éè])\b"
)
_STATEMENT = re.compile(rf"(?<![A-Za-z])(?:{_FIRM}|(?:{_LOOSE})(?P<loose>))")
_USUAL_ENDING = re.compile(
    r" ?(?:(?:(?:So|Thus|Therefore),? t|T)he (?:correct |final )?answer is |Answer: |^|【答案】 ?)"
    r"(?:([A-Z])|\(([A-Z])\)|\*\*([A-Z])\*\*|\$?\\boxed\{([A-Z])\}\$?)(?:\.| ?<eoa>)?"
    r"|\$?\\boxed\{([A-Z])\}\$?\.?"
)
# What may stand between a statement and its letter.
_FILLER = re.compile(
    r"(?:[\s:,{]|\*{1,3}(?=[\s:])|\$\$|\\\[|\\[ ,]"
    r"|(?:(?i:clearly|therefore|thus|hence|probably|most"
    r"|likely|then|indeed|definitely|actually|still|the|la|el|die|also|donc|quindi|portanto)\b"
    r"|a(?= (?:[A-Z]\b|\(|letra|op|alt))))*"
)
_MAYBE = re.compile(words.MAYBE)
_OR_BEFORE = re.compile(rf"{words.OR}[\s,*$]{{0,3}}(?:(?:[Tt]he|die|la|a) )?$")
# `I hope this answer is helpful` and `The answer is based on...` give no other answer.
_THIS = re.compile(r"(?i:\b(?:this|that|your|diese|esta|cette|questa)|这个|该|この)\s?$")
_REMARK = re.compile(r"(?:correct|right|based|consistent|supported|derived|helpful|clear)\b")
_A_WORD_FOLLOWS = re.compile(
    rf" (?!{words.OR}|{words.AND}|{words.BECAUSE}"
    r"|(?:is|which|with|for|given|here|due|based|according|while|ist|est?)\b)[a-z]"
)
_AFTER_OPENING_LETTER = re.compile(rf"[.,:。、]| ?(?:$|-|{words.BECAUSE})", re.MULTILINE)
_LIST_ITEM = re.compile(r"^[-* ]{0,6}(?:Option |选项)?\(?([A-Z])(?:[).:*、项]|$)", re.MULTILINE)
_NO_WORD = re.compile(rf"(?:\W|</answer>|{words.OR}|{words.AND}|\b[Tt]he\b){{0,20}}")
_THEREFORE = re.compile(words.THEREFORE)


class Choice(NamedTuple):
    letter: str
    is_stated: bool
    """Whether it was given as the answer, by its letter."""
    marker: str = ""


def final_choice(text: str, options: Options) -> Choice | None:
    return _usual_ending(text, options) or _read_in_full(folded(text), options)


def _usual_ending(text: str, options: Options) -> Choice | None:
    """A short cut for a last sentence that only states a letter, with no other statement near."""
    start = text.rfind("\n") + 1
    start = text.rfind(". ", start) + 1 or start
    ending = _USUAL_ENDING.fullmatch(text, start)
    if not ending or not options.has(letter := ending[ending.lastindex or 0]):
        return None
    before = text[max(start - LINE_CHARS, 0) : start]
    is_apart = not ("nswer" in before or "\\boxed" in before or "答案" in before)
    has_stop = before.rstrip()[-1:] in ("", ".", ">", "$", "。")
    is_new_sentence = has_stop and not before.endswith("e.g.")
    return Choice(letter, True) if is_apart and is_new_sentence else None


def _read_in_full(text: str, options: Options) -> Choice | None:
    for count, match in enumerate(from_the_end(_STATEMENT, text)):
        if count == _MAX_STATEMENTS:
            return None
        start = _past_filler(text, match.end())
        clause = last_clause(sentence_before(text, match.start()))
        label, is_letter = _option_at(text, start, options)
        if not label:
            if match["loose"] is None and not (_THIS.search(clause) or _REMARK.match(text, start)):
                # The answer is said to be something else, so no earlier choice holds.
                return _implied(text, match.end(), options)
            continue
        # Most statements open their sentence, and then there is nothing before them to read.
        clause = "" if clause.strip(" *").lower() in ("", "the") else clause
        if denial(text, label, clause):
            continue
        if _is_tentative(match, clause) or _is_one_of_several(match, label, options):
            return None
        is_kept = lets_stand(text, label, options)
        return Choice(label.letters[0], is_letter, match[0]) if is_kept else None
    return _implied(text, 0, options) or _opening(text, options) or _quoted(text, options)


def _option_at(text: str, start: int, options: Options) -> tuple[Label | None, bool]:
    """The option that stands here, and whether it is given by its letter or by its text."""
    match = LABEL.match(text, start)
    label = options.label(match) if match else None
    if label and label.is_plain and options.texts and _A_WORD_FOLLOWS.match(text, label.end):
        label = None  # `B cells` and `C major` are no letters.
    if label and len(label.letters) == 1 and options.has(label.letters[0]):
        return label, True
    line = text[start : start + LINE_CHARS].partition("\n")[0]
    for end in (start + len(line), sentence_end(text, start)):
        if letter := options.letter_of(text[start:end]):
            return Label((letter,), start, start + len(text[start:end].rstrip(".")), False), False
    return label, True


def _is_tentative(statement: re.Match[str], clause: str) -> bool:
    """As in `maybe the answer is`, `the answer could be` and `or the answer is`."""
    text, end = statement.string, statement.start()
    is_alternative = _OR_BEFORE.search(text[max(end - 16, 0) : end])
    return bool(is_alternative or _MAYBE.search(clause + statement[0]))


def _is_one_of_several(statement: re.Match[str], label: Label, options: Options) -> bool:
    """As in `Answer: A, Answer: B`, where no word takes the first one back."""
    text, end = statement.string, statement.start()
    start = text.rfind(statement[0], max(end - LINE_CHARS, 0), end)
    if start < 0:
        return False
    earlier, _ = _option_at(text, _past_filler(text, start + len(statement[0])), options)
    if not earlier or earlier.letters == label.letters:
        return False
    return bool(_NO_WORD.fullmatch(text, earlier.end, end))


def _past_filler(text: str, start: int) -> int:
    filler = _FILLER.match(text, start, start + LINE_CHARS)
    return filler.end() if filler else start


def _implied(text: str, start: int, options: Options) -> Choice | None:
    """The one option that is called right, or that the last sentences name."""
    found = mentions(text, start, options) or []
    right = [mention.label for mention in found if mention.stance is Stance.RIGHT]
    if right:
        # Reading on from the first verdict shows whether any later one contradicts it.
        is_single = all(label.letters == right[0].letters for label in right)
        is_kept = is_single and lets_stand(text, right[0], options)
        return Choice(right[0].letters[0], True) if is_kept else None
    named = [mention for mention in found if mention.stance in (Stance.NAMED, Stance.ALONE)]
    if named and _concludes(text, named) and lets_stand(text, named[-1].label, options):
        return Choice(named[-1].label.letters[0], named[-1].label.start == 0)
    return None


def _concludes(text: str, named: list[Mention]) -> bool:
    label, stance = named[-1]
    # A plain letter may be a point or a variable, unless the response ends with it.
    if len(text) - label.end > (4 if label.is_plain else _SIGN_OFF_CHARS):
        return False
    is_set_apart = label.is_plain and text.endswith("\n\n", 0, label.start)
    if stance is Stance.ALONE and not (is_set_apart or _is_outside_lists(text, label)):
        return False
    is_only = all(other.label.letters == label.letters for other in named)
    return is_only or bool(_THEREFORE.search(sentence_before(text, label.start)))


def _opening(text: str, options: Options) -> Choice | None:
    """A response that begins with its choice, as in `B. It barks.`"""
    match = LABEL.match(text)
    if not match or not (label := options.label(match)) or denial(text, label, ""):
        return None
    is_set_off = not match["noun"] and match["closing"] not in ("", "项", "选项")
    is_quoted = label.end > past_separator(text, match.end())
    if not (is_set_off or is_quoted or _AFTER_OPENING_LETTER.match(text, label.end)):
        return None
    is_kept = _is_outside_lists(text, label) and lets_stand(text, label, options)
    return Choice(label.letters[0], "\n" not in text) if is_kept else None


def _quoted(text: str, options: Options) -> Choice | None:
    """A last line that is an option's text, and no part of a list of them."""
    lines = text.rsplit("\n", 2)
    letter = options.letter_of(lines[-1])
    is_listed = len(lines) > 1 and options.letter_of(lines[-2])
    return Choice(letter, False) if letter and not is_listed else None


def _is_outside_lists(text: str, label: Label) -> bool:
    return set(_LIST_ITEM.findall(text)) <= set(label.letters)
