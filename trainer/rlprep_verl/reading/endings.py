"""How a response ends: with its answer, a sign-off, a question, or in the middle of a sentence."""

import re

from rlprep_verl.reading.answers import STATEMENT, explicit_answer
from rlprep_verl.reading.boxes import last_box

_SENTENCE_CHARS = 1_000
_MAX_CLOSING_SENTENCES = 8

_UP_TO_SENTENCE = re.compile(
    r".*(?:[.!?][*)\"]{0,2} (?=[^a-z\d\u2600-\u27bf\U0001f000-\U0001faff])"
    r"|\.(?:\\\]|\$\$?) ?(?=[(A-Z])|[。\uff01\uff1f।](?=.))"
)
_SIGN_OFF = re.compile(
    r"[\W_]{0,4}(?:(?:i |we )?(?:really )?hope(?:fully)? (?:this|that|it|you|the|my)\b"
    r"|(?:please |just )?(?:let me know|feel free|don't hesitate|do not hesitate)"
    r"|if (?:you|there(?:'s| is) anything)\b|(?:would|do) you (?:like|want|need|have)\b"
    r"|is there anything|does (?:this|that) (?:help|make sense|answer)"
    r"|any (?:other |more )?questions"
    r"|(?:i'm |i am )?(?:happy|glad) to|happy \w+ing|thanks\b|thank you|good luck|have a \w+ day"
    r"|you're welcome|cheers\b|done\W*$|q\.?e\.?d|that's (?:it|all)\W*$"
    r"|希望|如果[你您还]|如有|ich hoffe|j'espère|espero|spero|надеюсь)"
    r"(?:[^\d\\]|(?<=step )\d)*\Z",
    re.IGNORECASE,
)
# The usual last line that has no full stop: a marker and one plain value.
_PLAIN_ANSWER = re.compile(r"(?:#### ?|A(?:nswer)?: |The answer is )?(?:-?[\d.,]*\d|\(?[A-Z]\)?)")
_MARKER = re.compile(rf"####|\\boxed|\\fbox|</answer>|{STATEMENT.pattern}")
_VALUE = re.compile(r"[\s:*$(]{0,6}(?:-?\d|[A-Z]\b(?![ '][a-z]{0,30} [A-Z])|\\|\{)")
_CHOSEN_OPTION = re.compile(r"[*(]{0,3}[A-Z][.):]")
# A letter after Chinese words, as in `故选B`.
_ENDS_IN_LETTER = re.compile(r"[\u4e00-\u9fff][ :\uff1a]?[A-Z]\Z")
# Words that no sentence ends with: articles, prepositions, conjunctions, pronouns and auxiliaries.
_FUNCTION_WORDS = (
    "the an of to for from with by at into than as and or but so because since if when while "
    "that which then is are was were be has have had will would can could should must we he she "
    "they my our his her their its let let's plus minus equals gives get gets not per "
    "therefore thus hence also und oder aber der die das ein eine ist sind mit von zu für dass "
    "et ou mais le la les un une des du de est sont avec pour que donc el los las una del es con "
    "para por pero porque entonces il che di uma com dan atau yang adalah dengan untuk na ya ni "
    "и или но что это в на для равно و أو في من إلى هو और या का की के এবং 그리고"
)
_BREAKS_OFF = re.compile(
    rf"(?:\s(?:{'|'.join(_FUNCTION_WORDS.split())}|let me)"
    r"|(?<![\\\w])[^\W\d]{2,9} (?:a|in|on|y|e)|[a-z]{2} \d{1,9} [yeà]"
    r"|[\s\d)][-+*/\u00d7÷^](?<!\d[-+*])|[=,:;(\[{\\\uff0c\uff1a、\uff08]|\.\.\.|…"
    r"|\\(?:times|cdot|div|[dt]?frac|sqrt|boxed|left|approx)|(?:^|\n)#{4}"
    r"|[和与或是为的在把被即则且而但加减乘除はがをにとで]"
    r"|所以|因为|因此|等于|然后|我们|那么)\Z"
)
_SECOND_THOUGHT = re.compile(
    r"(?i:\b(?:but|wait|however|hmm+|actually|let me|let us|let's|unless|although)\b)"
    r"|但是|等等|让我"
)
# More words than a unit has, or the start of another clause.
_WORDS_AFTER_NUMBER = re.compile(
    r"\d[^\d]{0,3}(?:(?: [A-Z][a-z]{1,20},)?(?:,? [^\W\dA-Z]{1,30}){5}|[\u3040-\u9fff]{7}|, [a-z]"
    r"|(?: [a-z]{1,30}){0,4} (?:so|then|because|which|but|if|when|she|he|we|they)\b)[^\d]*\Z"
)
_WORDS = re.compile(r"(?<![\\\w])[^\W\d]{2,40},? [^\W\d]{2}|[\u3040-\u9fff]{2}")
_STOPS = ".!。\uff01।\u06d4\uff0e"
_QUESTION_MARKS = ("?", "\uff1f", "؟")


def finished_part(text: str) -> str:
    """The text without its sign-off and closing questions. It is empty if it was cut off."""
    if _leaves_marker_open(text):
        return ""
    for _ in range(_MAX_CLOSING_SENTENCES):
        text = text.rstrip()
        line = text[-_SENTENCE_CHARS:].rpartition("\n")[2]
        if _PLAIN_ANSWER.fullmatch(line):
            return text
        earlier = _UP_TO_SENTENCE.match(line)
        sentence = line[earlier.end() :] if earlier else line
        if len(sentence) < len(text) and _SIGN_OFF.match(sentence):
            text = text[: -len(sentence)]
        elif sentence.rstrip("*\"')$ ").endswith(_QUESTION_MARKS):
            if _is_a_title(line):
                return text
            text = text[: -len(sentence)]
            # What leads up to a question is no answer, unless it says that it is.
            if not explicit_answer(text):
                return ""
        else:
            return "" if _is_unfinished(text, line, sentence) else text
    return ""


def _leaves_marker_open(text: str) -> bool:
    box = last_box(text, len(text)) if "\\" in text else None
    if box and box.end is None:
        return True
    if "<" not in text or (tag := text.rfind("<answer>")) <= text.rfind("</answer>"):
        return False
    is_in_box = box is not None and box.start < tag < (box.end or 0)
    return not is_in_box and not text.startswith("<answer> tag", tag)


def _is_a_title(line: str) -> bool:
    """`Answer: Who Are You?` gives an answer in words, where `The answer is 18?` only guesses."""
    label = re.match(r"#### |Answer: |The answer is ", line)
    return bool(
        label and re.fullmatch(r"(?![\d(]|[B-HJ-Z]\b)[^?=]*[^\W\d]{2}\W?\?\W?", line[label.end() :])
    )


def _is_unfinished(text: str, line: str, sentence: str) -> bool:
    """A sentence without a full stop is finished only if it gives the answer, or is a formula."""
    sentence = sentence.rstrip("*_\"'\u201d ")
    stop = sentence.rstrip(")$")[-1:]
    if stop in _STOPS and not sentence.endswith(".."):
        return False
    if sentence.endswith(("</answer>", "```")) or (line.startswith("\\boxed") and line[-1] == "}"):
        return False
    if markers := list(_MARKER.finditer(line)):
        said = line[markers[-1].end() :].strip()
        is_delimited = markers[-1][0] in ("\\boxed", "\\fbox", "</answer>")
        if not said.strip(":* "):
            return not _MARKER.search(line, 0, markers[-1].start()) or markers[-1][0] != "####"
        if not (is_delimited or _VALUE.match(said)):
            return False  # An answer in words can end in any word.
        # After a letter and a full stop may come the option's text, which needs no stop.
        if len(sentence) >= len(said) or _CHOSEN_OPTION.match(said) or not _WORDS.search(sentence):
            is_one_word = said.isascii() and " " not in said
            return not is_one_word and bool(_breaks_off(said) or _SECOND_THOUGHT.search(said))
    if _breaks_off(sentence) or _is_in_formula(line):
        return True
    if (
        _CHOSEN_OPTION.match(line)
        or _ENDS_IN_LETTER.search(sentence[-4:])
        or not _WORDS.search(sentence)
    ):
        return False
    before = text[: -len(sentence)]
    if answer := explicit_answer(before):
        if _SECOND_THOUGHT.search(sentence):
            return True
        is_closed = not sentence[-1].isalnum()
        value = re.escape(answer.text[:100].rstrip("."))
        return not is_closed and not re.search(
            rf"(?<![A-Za-z\d]){value}(?: ?[^\W\d]+)?\Z", sentence
        )
    # A sentence without a number must not let an earlier one of its line pass for the answer.
    has_new_sentence = sentence != line and " " in line[: -len(sentence)].strip()
    ends_in_word = has_new_sentence and sentence[-1].islower()
    if ends_in_word and not any(map(str.isdigit, sentence)):
        return any(map(str.isdigit, line))
    return bool(_WORDS_AFTER_NUMBER.search(sentence))


def _breaks_off(sentence: str) -> bool:
    return bool(_BREAKS_OFF.search(sentence, max(len(sentence) - 16, 0)))


def _is_in_formula(line: str) -> bool:
    return line.count("{") > line.count("}") or line.rfind("\\(") > line.rfind("\\)")
