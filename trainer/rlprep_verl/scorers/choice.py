"""`choice`: one letter, with no hedging. An option with the right one's text is right too."""

import re
from collections.abc import Iterator, Sequence

from rlprep_verl.answers import Answer, from_the_end, marked_answer
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.labels import PLACES

_LINE_CHARS = 400
# What may stand before and after a letter: `**(`, `\text{`, `option`.
_WRAPPING = r"(?:[\s*_$:(\[{\"'`]|\\[(\[]|\\[a-z]+\{|[Oo]ption\b|[Cc]hoice\b|[Ll]etter\b){0,12}"
_CLOSING = r"(?:[*_$)\]}\"'`]|\\[)\]]){0,8}"
# A capital that is no part of a word (`I'm`, `A-list`), or a small letter as in `b)` or at the end.
_LABEL = re.compile(
    rf"(?i:(?:either|clearly|therefore|thus|hence|so|probably|likely|then),? )?{_WRAPPING}"
    rf"(?:([A-Z]{{1,2}})(?![\w'\u2019]|[-.]\w)|([a-z])(?=\)|[.*}}\s]*$)){_CLOSING}"
)
# What leads up to a choice: `answer is`, `I pick`, or the start of `B is correct`.
_STATEMENT = re.compile(
    r"(?:[Aa]nswer|ANSWER|[Oo]ption|[Cc]hoice|closest)\b(?:[^.\n]{0,40}?\b(?:is|be)\b|\**\s?[:=-])"
    r"|(?:[Ss]elect|[Cc]hoose|pick|go with|corresponds to|matches)\b|答案[是为:\uff1a]"
    r"|(?=(?:[Oo]ption |\(|\b)[A-Z]\)? is (?:the )?(?:correct|right|best|answer))"
)
_OF_WRONG_ONES = re.compile(r"(?:wrong|incorrect|n't|not|never|other)\W{1,3}$")
# A line of a list of options.
_LISTED = re.compile(r"^[-* ]{0,6}(?:Option )?\(?[A-Z](?:[).:*]|$)", re.MULTILINE)
# After `A` or `I`, this shows them to be words: `A train`, but not `A because`.
_PROSE = re.compile(r" (?!(?:or|and|because|since|as|which|with|is|for)\b)[a-z]")
# What joins two letters: `A or B`, `A/B`, `A, maybe B`, `A B C`.
_HEDGE = re.compile(
    r"[\s.,(]{0,4}(?:[/&,;|]|[Oo]r\b|and\b|and/or\b|\\text\{ ?or ?\}| (?=[A-Z(][A-Z)\s,]*$))"
    r"(?: (?:maybe|perhaps|possibly|else|also)\b)?"
)
# `C, D is too big` goes on to reject D.
_NEW_CLAUSE = re.compile(r" (?:is|are|was|would|does|gives)\b")
_OR_ELSE = re.compile(r"\b[Oo]r (?:maybe |perhaps )?(?:the )?$")
# Further along the line: `C) 14 or D) 15`, `but it could be D`.
_LATER_HEDGE = re.compile(
    r"\b(?:[Oo]r|(?:could|might|may) (?:also )?be)(?: (?:maybe|perhaps|possibly))?"
    r" \**(?:\(?([A-Z])\)|(?:[Oo]ption )?([B-HJ-Z])\b\W*$)"
)


def grade(response: str, task: Task) -> Grade:
    reference, options = str(task.reference).strip().upper(), task.options
    # With no options at hand, any single letter may be one.
    count = len(options) or (26 if len(reference) == 1 else len(PLACES))
    if PLACES.get(reference, count) >= count:
        raise ScorerError(f"The reference {reference[:80]!r} is not the letter of an option.")
    for answer in _candidates(response, task.answer_format):
        if letters := _letters(answer, options, count):
            is_right = len(letters) == 1 and _is_same(letters[0], reference, options)
            is_clear = len(letters) == 1 and answer.follows(task.answer_format)
            return Grade(float(is_right), is_clear, " or ".join(letters))
        if letter := _option_saying(answer.text, options):
            return Grade(float(_is_same(letter, reference, options)), False, letter)
        if answer.is_delimited:
            break
    return Grade(0.0, False)


def _candidates(text: str, asked: str) -> Iterator[Answer]:
    """Where the choice may stand, the likeliest first."""
    marked = marked_answer(text, asked)
    if marked and (marked.is_delimited or marked.format == asked):
        yield marked
    for match in from_the_end(_STATEMENT, text):
        if marked and marked.position >= match.start():
            yield marked
        if _OR_ELSE.search(text, max(match.start() - 20, 0), match.start()):
            return
        if not _OF_WRONG_ONES.search(text, max(match.start() - 12, 0), match.start()):
            line = text[match.end() : match.end() + _LINE_CHARS].lstrip(" *:\n")
            yield Answer(line.partition("\n")[0], "statement")
    if marked:
        yield marked
    text = text.strip()
    if "\n" not in text:
        yield Answer(text, "statement")
    # A first or last line `E) 12` is a choice, unless other lines begin with a letter too.
    elif len(_LISTED.findall(text[-20 * _LINE_CHARS :])) < 2:
        yield Answer(text.rpartition("\n")[2], None)
        if _LISTED.match(text):
            yield Answer(text.partition("\n")[0], None)


def _letters(answer: Answer, options: Sequence[str], count: int) -> list[str]:
    """The letter that the answer begins with, and another if it hedges."""
    text = answer.text[:_LINE_CHARS]
    first, end = _label(text, 0, count)
    if not first:
        return []
    rest = text[end:]
    if options:  # The option's own text may name letters, as in `(D) A and B`.
        own, said = options[PLACES[first]].strip(), rest.lstrip(" .:-")
        rest = said[len(own) :] if own and said.startswith(own) else rest
    second = None
    if joint := _HEDGE.match(rest):
        second, end = _label(rest, joint.end(), count)
        if "or" not in joint[0].lower() and _NEW_CLAUSE.match(rest, end):
            second = None
    if not second and (later := _LATER_HEDGE.search(rest)):
        second = later[1] or later[2]
    return [first, second] if second and second != first and PLACES[second] < count else [first]


def _label(text: str, start: int, count: int) -> tuple[str | None, int]:
    match = _LABEL.match(text, start)
    if not match or PLACES[letter := (match[1] or match[2]).upper()] >= count:
        return None, start
    is_a_word = letter in "AI" and match[0].endswith(letter) and _PROSE.match(text, match.end())
    return (None, start) if is_a_word else (letter, match.end())


def _option_saying(text: str, options: Sequence[str]) -> str | None:
    said = _plain(text.strip(" *$").removesuffix("."))
    letters = (
        letter for letter, option in zip(PLACES, options, strict=False) if _plain(option) == said
    )
    return next(letters, None) if said else None


def _is_same(letter: str, reference: str, options: Sequence[str]) -> bool:
    if letter == reference or not options:
        return letter == reference
    return _plain(options[PLACES[letter]]) == _plain(options[PLACES[reference]])


def _plain(text: str) -> str:
    return " ".join(text.split())
