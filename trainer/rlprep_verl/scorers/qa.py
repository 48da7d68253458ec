"""`qa`: the same words as one of the accepted answers."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from rlprep_verl.answers import final_answer
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.latex import plain_forms

# A sign between digits or before them carries meaning: 1/2 is not 12, nor -5 5.
# So do a comparison and a sign that ends a name: C++ is not C#.
_MEANINGFUL = r"(?<=\d)[-./:^]\d|(?<!\S)[-.]\d|[<>]|(?<=[\w+])[+#](?!\w)"
_MARKS = r"\u0300-\u036f\u0900-\u0eff"  # Accents and Indic vowel signs, which `\w` leaves out.
_PUNCTUATION = re.compile(rf"(?!{_MEANINGFUL})[^\w\s{_MARKS}]|_")
_ARTICLES = re.compile(r"\b(?:an|the|a(?=\s+\S))\b")  # The `A` of `Vitamin A` is none.
_SPACE = re.compile(r"(?<!\d) | (?!\d)")


def grade(response: str, task: Task) -> Grade:
    accepted = {_normalised(target) for target in targets(task.reference)}
    if not accepted:
        raise ScorerError("The reference holds no answer.")
    answer = final_answer(response, task.answer_format)
    is_right = _normalised(answer.text) in accepted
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
    is_several = isinstance(reference, Iterable) and not isinstance(reference, str)
    answers = reference if isinstance(reference, Iterable) and is_several else [reference]
    return [text for answer in answers if answer is not None and (text := str(answer).strip())]


def _normalised(text: str) -> str:
    """Without case, spaces, punctuation and articles, unless those are all, as in `The The`."""
    text = plain_forms(text).casefold().replace("\N{EN DASH}", "-")
    words = _ARTICLES.sub(" ", _PUNCTUATION.sub("", text)).split()
    return _SPACE.sub("", " ".join(words or text.split()))
