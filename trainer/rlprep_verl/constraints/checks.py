"""IFEval's 25 kinds of constraint. The names of kinds and arguments are those of its rows.

Each check takes time in proportion to the response's length, and reads a row's words literally.
"""

import json
import operator
import re
from collections.abc import Callable

from rlprep_verl.constraints.counting import count_capital_words, count_sentences, says_something
from rlprep_verl.constraints.language import language_of

RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "at least": operator.ge,
    "less than": operator.lt,
}
_PROSE_CHARS = 200


def _occurrences(phrase: str, text: str) -> int:
    return len(re.findall(re.escape(phrase), text, re.IGNORECASE))


def _parts(text: str, divider: str) -> list[str]:
    """What the dividers separate. There are no parts if two dividers have nothing between them."""
    parts = [part.strip() for part in text.split(divider)]
    return list(filter(None, parts)) if all(parts[1:-1]) else []


def has_keywords(text: str, keywords: list[str]) -> bool:
    return all(_occurrences(keyword, text) for keyword in keywords)


def keyword_count(text: str, keyword: str, frequency: int, relation: str) -> bool:
    return RELATIONS[relation](_occurrences(keyword.strip(), text), frequency)


def avoids_words(text: str, forbidden_words: list[str]) -> bool:
    words = "|".join(map(re.escape, forbidden_words))
    return not re.search(rf"(?<!\w)(?:{words})(?!\w)", text, re.IGNORECASE)


def letter_count(text: str, letter: str, let_frequency: int, let_relation: str) -> bool:
    return RELATIONS[let_relation](text.lower().count(letter.lower()), let_frequency)


def in_language(text: str, language: str) -> bool:
    return language_of(text) == language


def sentence_count(text: str, num_sentences: int, relation: str) -> bool:
    return RELATIONS[relation](count_sentences(text), num_sentences)


def paragraph_count(text: str, num_paragraphs: int) -> bool:
    return len(_parts(text, "***")) == num_paragraphs


def word_count(text: str, num_words: int, relation: str) -> bool:
    return RELATIONS[relation](len(re.findall(r"\w+", text)), num_words)


def paragraph_opens(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> bool:
    blocks = [block.strip() for block in text.split("\n\n")]
    if sum(map(bool, blocks)) != num_paragraphs:
        return False
    opening = blocks[nth_paragraph - 1].lstrip("'").lstrip('"')
    return re.split(r"""[\s.,?!'"]""", opening, maxsplit=1)[0].lower() == first_word.lower()


def has_placeholders(text: str, num_placeholders: int) -> bool:
    return len(re.findall(r"\[[^\[\]\n]*\]", text)) >= num_placeholders


def has_postscript(text: str, postscript_marker: str) -> bool:
    """A space may follow each inner full stop, as in `P. S.`"""
    pieces = re.split(r"(?<=\.)(?=\w)", postscript_marker.strip())
    return bool(re.search(r"\s?".join(map(re.escape, pieces)), text, re.IGNORECASE))


def bullet_count(text: str, num_bullets: int) -> bool:
    return sum(bool(re.match(r"\s*(?:-|\*[^*])", line)) for line in text.split("\n")) == num_bullets


def gives_one_verdict(text: str) -> bool:
    return len(set(re.findall(r"My answer is (yes|no|maybe)\.", text))) == 1


def has_highlights(text: str, num_highlights: int) -> bool:
    spans = (re.findall(rf"{mark}([^*\n]*){mark}", text) for mark in (r"\*", r"\*\*"))
    return sum(bool(span.strip()) for found in spans for span in found) >= num_highlights


def has_sections(text: str, section_spliter: str, num_sections: int) -> bool:
    return len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", text)) >= num_sections


def is_json(text: str) -> bool:
    body = re.sub(r"\A```(?:json|Json|JSON)?", "", text.strip()).removesuffix("```")
    try:
        # Converting a long number is slow. `int` refuses NaN and Infinity, which aren't JSON.
        json.loads(body.strip(), parse_int=str, parse_float=str, parse_constant=int)
    except (ValueError, RecursionError):
        return False
    return True


def has_title(text: str) -> bool:
    titles = (line.partition("<<")[2].rpartition(">>")[0] for line in text.split("\n"))
    return any(title.lstrip("<").rstrip(">").strip() for title in titles)


def gives_two_responses(text: str) -> bool:
    parts = _parts(text, "******")
    return len(parts) == len(set(parts)) == 2


def repeats_then_answers(text: str, prompt_to_repeat: str) -> bool:
    said, request = text.strip().lower(), prompt_to_repeat.strip().lower()
    return said.startswith(request) and says_something(said[len(request) :])


def ends_with(text: str, end_phrase: str) -> bool:
    return text.strip().strip('"').lower().endswith(end_phrase.strip().lower())


def capital_word_count(text: str, capital_frequency: int, capital_relation: str) -> bool:
    return RELATIONS[capital_relation](count_capital_words(text), capital_frequency)


def is_upper_english(text: str) -> bool:
    """langdetect reads only the initials of such words, so prose must pass in lower case too."""
    readings = (text, text.lower()) if len(text) >= _PROSE_CHARS else (text,)
    return text.isupper() and all(language_of(reading) == "en" for reading in readings)


def is_lower_english(text: str) -> bool:
    return text.islower() and language_of(text) == "en"


def has_no_comma(text: str) -> bool:
    return "," not in text


def is_quoted(text: str) -> bool:
    said = text.strip()
    return len(said) > 1 and said[0] == said[-1] == '"'


CHECKS: dict[str, Callable[..., bool]] = {
    "change_case:capital_word_frequency": capital_word_count,
    "change_case:english_capital": is_upper_english,
    "change_case:english_lowercase": is_lower_english,
    "combination:repeat_prompt": repeats_then_answers,
    "combination:two_responses": gives_two_responses,
    "detectable_content:number_placeholders": has_placeholders,
    "detectable_content:postscript": has_postscript,
    "detectable_format:constrained_response": gives_one_verdict,
    "detectable_format:json_format": is_json,
    "detectable_format:multiple_sections": has_sections,
    "detectable_format:number_bullet_lists": bullet_count,
    "detectable_format:number_highlighted_sections": has_highlights,
    "detectable_format:title": has_title,
    "keywords:existence": has_keywords,
    "keywords:forbidden_words": avoids_words,
    "keywords:frequency": keyword_count,
    "keywords:letter_frequency": letter_count,
    "language:response_language": in_language,
    "length_constraints:nth_paragraph_first_word": paragraph_opens,
    "length_constraints:number_paragraphs": paragraph_count,
    "length_constraints:number_sentences": sentence_count,
    "length_constraints:number_words": word_count,
    "punctuation:no_comma": has_no_comma,
    "startend:end_checker": ends_with,
    "startend:quotation": is_quoted,
}
DETECT_LANGUAGE = (in_language, is_upper_english, is_lower_english)
