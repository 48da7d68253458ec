"""Whether what follows a choice lets it stand, or hedges it, or takes it back."""

import re

from rlprep_verl.choices import words
from rlprep_verl.choices.letters import Label, Options, past_separator
from rlprep_verl.choices.mentions import Mention, Stance, mentions, sentence_end
from rlprep_verl.notation.vocabulary import INTERJECTION

_OPTION_CHARS = 2_000
_BECAUSE = re.compile(words.BECAUSE)
_OR_NEXT = re.compile(rf"[\s,(*]{{0,6}}{words.OR} ?")
_AND = re.compile(words.AND)
_PHRASE_END = re.compile(rf",\s|;|{words.BECAUSE}")
_ALTERNATIVE = re.compile(rf"{words.OR}|{words.AND}|/")
_OWN_CLAUSE = re.compile(r" ?(?:(?:is|was|would|does|gives|has|ist|est?)\b|[中的])")
_QUANTITY = re.compile(r"\d ?$")
_NO_OPTION = re.compile(words.NO_OPTION)
_THAT_IS_WRONG = re.compile(
    rf"[\W_]{{0,8}}(?:{INTERJECTION}\W{{1,3}}){{0,3}}"
    r"(?i:(?:that|this|it)(?: answer)?(?: is| was|['\u2019]s)"
    r" (?:wrong|incorrect|not (?:right|corr)))"
)
_ITEM_LABEL = re.compile(r"[A-Z][).:*]{1,3} ?$")
_WORD = re.compile(r"\w")


def lets_stand(text: str, label: Label, options: Options) -> bool:
    letter = label.letters[0]
    if len(label.letters) > 1 or not options.has(letter):
        return False
    if not text[label.end :].strip(" .*"):
        return True
    if _gives_other_text(text, label, options) or _is_taken_back(text, label, options):
        return False
    if (alternative := _OR_NEXT.match(text, label.end)) and not options.past_own_text(
        letter, text, alternative.end()
    ):
        return False
    if (later := mentions(text, label.end, options)) is None:
        return False
    end = sentence_end(
        text, past_separator(text, label.end) if _is_item(text, label) else label.end
    )
    reason = _BECAUSE.search(text, label.end, end)
    end = reason.start() if reason else end
    others = [mention for mention in later if mention.label.letters != label.letters]
    if any(_is_offered(text, label, mention, end, options) for mention in others):
        return False
    return _verdicts_agree(options.members(letter), later, options)


def _is_item(text: str, label: Label) -> bool:
    """Whether a full stop after the letter is that of `A. cat`, which ends no sentence."""
    return label.is_plain and text[label.start - 1 : label.start] in ("", "\n")


def _is_offered(text: str, chosen: Label, mention: Mention, end: int, options: Options) -> bool:
    """Whether another letter is put forward too. Before `end`, merely naming one is enough."""
    label, stance = mention
    if stance is Stance.OFFERED:
        return True
    if stance is Stance.WRONG or not any(map(options.has, label.letters)):
        return False
    if label.start < end:
        if label.is_plain and (
            _QUANTITY.search(text, label.start - 2, label.start)
            or text[max(label.start - 7, 0) : label.end] in options.text(chosen.letters[0])
        ):
            return False
        is_joined = _AND.search(text, chosen.end, label.start) and label.start - chosen.end < 6
        return bool(is_joined) or not _OWN_CLAUSE.match(text, label.end)
    is_last = not _WORD.search(text, label.end)
    if stance is Stance.ALONE:
        # After a blank line, an option with its text heads a paragraph about it.
        gap = text[chosen.end : label.start]
        return is_last or (not _WORD.search(gap) and (label.is_plain or "\n\n" not in gap))
    if is_last and text.endswith((", ", ": "), 0, label.start):
        return True
    if stance is Stance.NONE:  # The choice was the first item of a list.
        is_next_line = text.find("\n", chosen.end) == label.start - 1
        return is_next_line and text[chosen.start - 1] == "\n" and text[chosen.end] in " ."
    return is_last and stance in (Stance.NAMED, Stance.SUPPOSED)


def _verdicts_agree(chosen: set[str], later: list[Mention], options: Options) -> bool:
    right, wrong = (
        {
            each
            for label, said in later
            if said is stance
            for letter in label.letters
            for each in options.members(letter)
        }
        for stance in (Stance.RIGHT, Stance.WRONG)
    )
    if right <= chosen and not chosen & wrong:
        return True
    # A question may ask for the false statement. Then the analysis calls the others right.
    return wrong <= chosen and not chosen & right and len(right) > 1


def _gives_other_text(text: str, label: Label, options: Options) -> bool:
    """As in `(B) cat` or `(B) dog or cat`, where `cat` is A."""
    if not options.texts:
        return False
    own = options.text(label.letters[0])
    start = past_separator(text, label.end)
    said = text[start : sentence_end(text, start)]
    phrase = _PHRASE_END.split(said, maxsplit=1)[0]
    # Its own text may be the start of another's, as `1` is of `1 and 2`.
    whole = text[label.start : start + len(said)].partition(" ")[2]
    line = text[label.end : label.end + _OPTION_CHARS].partition("\n")[0].lstrip(" .:")
    # Words that also stand in the chosen option's text may be a loose quotation of it.
    pieces = (part for part in (phrase, *_ALTERNATIVE.split(phrase)[1:]) if part.strip() not in own)
    named = map(options.letter_of, {line, said, said.removesuffix(")"), whole, *pieces})
    return any(other and options.text(other) != own for other in named)


def _is_taken_back(text: str, label: Label, options: Options) -> bool:
    if _THAT_IS_WRONG.match(text, label.end):
        return True
    if _NO_OPTION.search(options.text(label.letters[0])):
        return False
    # After a letter, `none of these` is the text of an option.
    return any(
        not _ITEM_LABEL.search(text, max(match.start() - 5, 0), match.start())
        or text.startswith(". ", match.start() - 2)
        for match in _NO_OPTION.finditer(text, label.end)
    )
