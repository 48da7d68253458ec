"""Telling the facts in a message from its wording, a sentence at a time.

Some `row_id`s rest on `facts`, so what it returns must never change.
"""

import re
import unicodedata
from collections.abc import Iterator

_STOCK = """
a about above accurate accurately act advanced after ai algebra all alibaba always an analyze and
answer answering answers any anything are arithmetic as ask asked asks assist assistant assistants
at be before begin below best between bot box boxed brief briefly brilliant by calculate
calculation calculations calculator call can capable careful carefully chain chat chatbot chatgpt
check choice choose claude clear clearly clever cloud code coding competition complete concise
concisely conclusion conversation correct correctly created deep deepseek detail detailed diligent
directly do don't double e each enclose enclosed end ensure every exact exactly excellent
experienced expert explain explanation extra final finally finish first follow following follows
for format friendly from g genius give given gives good great hard harmless help helpful helps here
honest how i if in inside instructions intelligent internal into is it its job just keep kind
knowledgeable language large last letter line logical logically make math mathematical
mathematician mathematics maths meticulous mind model monologue must needed no not nothing now
number of olympiad on only option options or out output own patient place please polite precise
precisely present problem problems process professional professor programmer provide provided
provides put query question questions qwen reach reason reasoning reply request respectful
respectively respond response responses result return right rigorous select short should show
simple skilled smart solution solutions solve solver solves solving state step steps strict student
students succinct sure tag tags task tasks teacher terse that the their them then think thinking
thinks this thorough thoroughly thought thoughtful thoughts through to tool tools truthfully tutor
use useful user user's users using verify very well what when who will with within without word
words work working world wrap write you you're your
"""
_STOCK_WORDS = frozenset(_STOCK.split())
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。\uff01\uff1f])|\n")
_LIST_MARK = re.compile(r"^\s*(?:step )?[0-9]{1,2}[.):](?:\s+|$)", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+)?")
# These numbers describe the response or the model, and not the problem.
_HARMLESS_NUMBER = re.compile(
    r"\b[0-9]+(?= (?:words|sentences?|tokens|steps|lines|paragraphs?)\b)|(?<=gpt)-?[0-9.]+"
)
_DIRECTION = re.compile(
    r"\W*(?:(?:please|always|never|only|just|first|then|finally|now|do not|don't),? )*"
    r"(?:act|answer|avoid|be|begin|break|check|conclude|consider|double|enclose|end|ensure|explain"
    r"|finish|focus|follow|format|give|help|include|keep|let's|make sure|output|present|provide|put"
    r"|read|reason|remember to|reply|respond|return|show|solve|speak|start|state|stay|take|talk"
    r"|think|try|use|verify|work|wrap|write|as an?|your (?:task|job|goal|role|answer|response)"
    r"|you(?: are|'re) (?:an?|\w+, an?|\w+, (?:created|made|built|trained)|helpful)"
    r"|you (?:should|must|will|may|can|need to|always|solve|answer|help|think|explain))\b"
    r"|你是|请|.*\b(?:step.by.step|(?:helpful|ai) assistant|final answer)\b"
)
# A number, or something after a colon or an equals sign, may be data.
_DATA = re.compile(r"[0-9]|[:=\uff1a]\s*[\"'\[{(]?\w")


def details(message: str) -> str:
    """The message without the sentences that are surely wording, as they have only stock words."""
    return "".join(_squeezed(sentence) for sentence, _ in _beyond_stock(message))


def facts(message: str) -> str:
    """The `details`, less the sentences that give a role or a direction and hold no data."""
    return "".join(
        _squeezed(sentence)
        for sentence, plain in _beyond_stock(message)
        if _DATA.search(plain) or not _DIRECTION.match(plain)
    )


def _beyond_stock(message: str) -> Iterator[tuple[str, str]]:
    """Each sentence that has more than stock words, as written and in a plain form."""
    for line in unicodedata.normalize("NFC", message).splitlines():
        # A line such as `42.` is a number, and no mark of a list.
        for sentence in _SENTENCE_END.split(_LIST_MARK.sub("", line) or line):
            plain = " ".join(sentence.lower().replace("\u2019", "'").split())
            plain = _HARMLESS_NUMBER.sub("", plain)
            words = _WORD.findall(plain)
            # Signs without any word may be a drawing, such as a board.
            if plain and not (words and _STOCK_WORDS.issuperset(words) and not _is_key(plain)):
                yield sentence, plain


def _is_key(sentence: str) -> bool:
    """Whether it states a value in stock words, as `The word is "box".` does."""
    return bool(re.fullmatch(r"(?:the|your) [\w' ]+(?: is|:) \W?\w+\W*", sentence))


def _squeezed(sentence: str) -> str:
    return "".join(re.sub(r"(?<=[0-9])\s+(?=[0-9])", "\x1c", sentence).split(" ")).strip()
