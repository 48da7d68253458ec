"""`qa`: the same words as one of the accepted answers."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.notation.latex import VULGAR_FRACTION, plain_forms
from rlprep_verl.reading.answers import final_answer

# Normalising is slow, and an answer far longer than every accepted one is wrong anyway.
_MAX_PADDING_CHARS = 2_000
# Unicode files these under punctuation, but they stand for words or units.
_SIGNS = "%‰‱#&@§¶\\\N{PRIME}"
_SPELLINGS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019`", "'")
    | dict.fromkeys("“”", '"')
    | {"\N{FRACTION SLASH}": "/"}
    # These letters have a stroke or no dot, which Unicode doesn't treat as an accent.
    | dict(zip("øłđħ\u0131", "oldhi", strict=True))
)
# Compatibility forms would make 23 of 2³, and 11/2 of 1½.
_RAISED = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_TYPESETTING = re.compile(r"\$([^$]+)\$(?!\d)|\\\((.{1,200}?)\\\)|\\text\{([^{}]+)\}")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})([^*]+)\1(?![\w*])")
_QUOTED = re.compile(r"""(?<!\w)(["'])([^"']+)\1(?!\w)""")
_NUMBER_SIGN = re.compile(r"(?<!\S)#(?=\d)")  # `#4` is 4, but `C#` is not C.
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)")
# Where ordinary punctuation is part of a number or a formula.
_MEANINGFUL = re.compile(
    r"(?<=\d)(?:[^\w\s]| [-/*:] )(?=\d)"  # 1/2, 3:30, 1,5, 5 - 3
    r"|(?<![\w.])[-.](?=[$£€]?\.?\d)"  # -5, .5
    r"|(?<!\S)-(?=[a-z]\b)"  # -x
    r"|(?<=\b[a-z\d]) ?[-/*] ?(?=(?:[a-z]|\d+)\b)"  # n-1, a/b
    r"|(?<=\d)(?:!|['\"](?![a-z]))"  # 5!, 6'
    r"|(?:(?<=\b[a-z])|(?<=\b[a-z]{2}))[-*](?=\.?$)"  # B-, A*
)
_FORMULA = re.compile(r"[+=^<>\\]|\b[a-z\d] ?[-*/] ?[a-z\d(]\b|\) ?[-*/]|\w ?[*/] ?\(|^[(\[]-?\d+,")
_MARK = re.compile(r"[^\w\s]|_")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
# Before these, `A` is the name of a note, a grade or a type.
_NAMED_A = r"(?:minor|major|flat|sharp|natural|positive|negative|plus|minus|levels?|and|or)\b"
_ARTICLE = re.compile(rf"^(?:the|an|a(?! {_NAMED_A}))(?= ['\"$£€]?\w\w)|(?<= )the(?= )")


def grade(response: str, task: Task) -> Grade:
    accepted = {_normalised(target) for target in targets(task.reference)}
    if not accepted:
        raise ScorerError("The reference holds no answer.")
    answer = final_answer(response, task.answer_format)
    is_readable = 0 < len(answer.text) <= 2 * max(map(len, accepted)) + _MAX_PADDING_CHARS
    is_right = is_readable and _normalised(answer.text) in accepted
    return Grade(
        float(is_right), bool(answer.text) and answer.follows(task.answer_format), answer.text
    )


def targets(reference: object) -> list[str]:
    """The answers in one text, or in `{"target": [...]}` as JSON or as a mapping."""
    if isinstance(reference, str) and reference.lstrip().startswith("{"):
        with suppress(ValueError, KeyError):
            reference = json.loads(reference)["target"]
    if isinstance(reference, Mapping):
        reference = reference.get("target")
    is_one = isinstance(reference, str)
    answers = reference if isinstance(reference, Iterable) and not is_one else [reference]
    return [text for answer in answers if answer is not None and (text := str(answer).strip())]


def _normalised(text: str) -> str:
    """Without case, spaces, articles and punctuation. A text of punctuation alone is kept."""
    words = " ".join(_respelled(text).split())
    words = _TYPESETTING.sub(lambda typeset: typeset[typeset.lastindex or 0], words)
    words = _NUMBER_SIGN.sub("", words)
    words = _QUOTED.sub(r"\2", words)
    words = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), words)
    kept = {place for mark in _MEANINGFUL.finditer(words) for place in range(*mark.span())}
    signs = _SIGNS + "()[]-*/!" if _FORMULA.search(words) else _SIGNS

    def space_for_punctuation(mark: re.Match[str]) -> str:
        is_punctuation = unicodedata.category(mark[0]).startswith(("P", "Cf"))
        is_dropped = is_punctuation and mark[0] not in signs and mark.start() not in kept
        return " " if is_dropped else mark[0]

    bare = " ".join(_MARK.sub(space_for_punctuation, words).split())
    # The `A` of `A. Smith` or `A-ha` is no article, and only the text as written shows it.
    has_initial = words[:1] == "a" and words[1:2] in (".", "-")
    return _SPACE.sub("", bare if has_initial else _ARTICLE.sub("", bare)).strip() or text.strip()


def _respelled(text: str) -> str:
    """In small letters, with one form of each character, and no accents on Latin letters."""
    text = _EMPHASIS.sub(r"\2", text)
    if text.isascii():
        return text.lower().replace("`", "'")
    text = plain_forms(_RAISED.sub(r"^\g<0>", VULGAR_FRACTION.sub(r" \g<0>", text))).casefold()
    # One character at a time, since normalising a long run of accents takes quadratic time.
    text = "".join(unicodedata.normalize("NFD", character) for character in text)
    return _LATIN_ACCENTS.sub("", text.translate(_SPELLINGS))
