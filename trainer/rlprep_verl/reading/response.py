"""The part of a response that counts."""

import re
from itertools import islice

from rlprep_verl.reading.answers import explicit_answer, marked_answer, stated_answer
from rlprep_verl.reading.endings import finished_part
from rlprep_verl.reading.restatement import without_echo

_MAX_HEADINGS = 16
_LOOK_BACK_CHARS = 4_000

# A token that ends a turn or opens the next one.
_TURN_TOKEN = re.compile(
    r"<(?:[|\uff5c](?:im_end|im_start|eot_id|eom_id|end|endoftext|end_of_text|return|user|User"
    r"|start_header_id|end\u2581of\u2581sentence)[|\uff5c]|/s|eos|end_of_turn|start_of_turn)>"
)
# What opens another problem: a label at the start of a line, or a plainer one after a sentence.
_HEADING = re.compile(
    r"\n(?=[^\n\d\\$a-or-zBCGJ-MORSTV-Z-])[ #*\[【]{0,8}"
    r"(?:(?P<speaker>Human|User|USER|Instruction|用户)"
    r"|(?:(?:New|Next|Another|Practice) )?(?:[Qq]uestion|QUESTION|[Pp]roblem|PROBLEM|Q|Exercise"
    r"|Frage|Aufgabe|Pregunta|Problema|Pergunta|Domanda"
    r"|Вопрос|Задача|问题|题目|問題|문제|질문)"
    r"(?: ?#?\d{1,3})?)\*{0,2}(?: ?[:\uff1a\]】]|(?<=\d)\.|(?=\n))"
)
_INLINE_HEADING = re.compile(
    r"(?<=[.$}。]) ?(?=(?:Question|Problem|Human|User|问题|题目)[:\uff1a])"
)
# The same labels, found by their colon, which is much quicker.
_INLINE_LABEL = re.compile(r":(?:(?<=Question:)|(?<=Problem:)|(?<=Human:)|(?<=User:))")
_SELF_QUESTION = re.compile(
    r"\W{0,6}(?:but |wait,? )?(?:(?:is|was|does|did|have|am|are|can|should) "
    r"(?:that|this|it|I|we|my|our)|I|we (?:forgot|missed)|why|(?:that|this) (?:is|was|ignores))\b",
    re.IGNORECASE,
)
# A line that is one value or one option, and so an answer without a marker.
_BARE_ANSWER = re.compile(r"A: .{1,40}|\W{0,3}(?:[\d.,/]{1,30}|[A-Z](?:[.)] .{1,200})?)\W{0,3}")
_USUAL_ENDING = re.compile(
    r"(?:#### |Answer: |answer is |\\boxed\{(?=[^}]*\}))(?:-?\d+(?:\.\d+)?|\(?[A-Z]\)?)"
    r"(?:\}(?:\$|\\\))?)?(?:(?: [a-z]{1,12})?\.)?\s*\Z"
)
_LABEL_IN_QUESTION = re.compile(r"answer\W{0,9}(?:is\b|[:>])")
_STATES_NUMBERS = re.compile(r"[^.?\d]{1,200}\d[^?]{0,200}?(?:\. +[A-Z]|。.)")
_NUMBER_AT_END = re.compile(r"\d[^\n?]*[.。]\Z")
_WORD = re.compile(r"\w+")


def answering_part(response: str, question: str) -> str:
    """The text in which the built-in scorers look for the answer. It is empty if nothing counts.

    Left out are the thinking, all that follows the first problem, copies of the question, and a
    sign-off. Nothing counts in a response that was cut off.
    """
    text = _after_thinking(_first_problem(_first_turn(response.lstrip()), question))
    # An answer that follows a tool's reply replaces any that came before it.
    _, replied, last = text.rpartition("</tool_response>")
    if replied and explicit_answer(last):
        text = last
    if _ends_as_usual(text, question):
        return text
    return finished_part(without_echo(text, question))


def spoken_part(response: str) -> str:
    """The model's own turn, less its thinking. It is empty if the thinking never ends."""
    turn = _first_turn(" " + response)[1:]  # Here even a token at the start ends the turn.
    return _after_thinking(turn).lstrip() if "think>" in turn else turn


def _first_turn(response: str) -> str:
    if "<" in response and (token := _TURN_TOKEN.search(response, 1)):
        return response[: token.start()]
    return response


def _ends_as_usual(text: str, question: str) -> bool:
    """Whether the text ends in a plain marked answer, and no marker can come from the question."""
    if not _USUAL_ENDING.search(text, len(text) - 32) or "<" in text:
        return False
    question = question.lower()
    if "#" in question or "box" in question:
        return False
    return "answer" not in question or not _LABEL_IN_QUESTION.search(question)


def _after_thinking(text: str) -> str:
    if "<" not in text:
        return text
    text = text.rpartition("</think>")[2]
    return "" if "<think>" in text else text


def _first_problem(text: str, question: str) -> str:
    """The text up to the first new problem that follows an answer."""
    is_inline = not text.isascii() or (":" in text and _INLINE_LABEL.search(text))
    if not (is_inline or _HEADING.search(text)):
        return text
    # Where a template opened the thinking, only its end shows that it was thinking.
    thinking, closed, _ = text.partition("</think>")
    start = len(thinking) if closed and "<think>" not in thinking else 0
    lines = "\n" + text
    if is_inline:
        lines = "\n" + text[:start] + _INLINE_HEADING.sub("\n", text[start:])
    asks_itself = False
    for heading in islice(_HEADING.finditer(lines, start), _MAX_HEADINGS):
        before = lines[1 : max(heading.start(), 1)]
        said = _after_thinking(before)[-_LOOK_BACK_CHARS:]
        asked = lines[heading.end() : heading.end() + _LOOK_BACK_CHARS].lstrip("* \n")
        asked = asked.partition("\n")[0]
        if not said.strip():
            asks_itself = asks_itself or not (before.strip() or _restates(asked, question))
            continue
        said = without_echo(said, question)
        if heading["speaker"] and _WORD.search(said):
            return before
        is_a_part = any(map(str.isdigit, heading[0])) and heading[0].strip("\n #*") in question
        if is_a_part or _SELF_QUESTION.match(asked):
            continue
        if _holds_answer(said, asks_itself):
            return before
        if question and _restates(asked, question):
            continue
        # A new problem states its numbers before it asks, which a step of reasoning does not.
        if _STATES_NUMBERS.match(asked) and _NUMBER_AT_END.search(said.rstrip()[-60:]):
            return before
        asks_itself = True
    return text


def _holds_answer(text: str, asks_itself: bool) -> bool:
    """Once a response has asked itself a question, a mere `Answer:` may be the reply to that."""
    answer = marked_answer(text, "boxed") or stated_answer(text)
    if answer and (answer.is_delimited or answer.format == "hashes"):
        return True
    if asks_itself:
        last_line = text.rstrip().rpartition("\n")[2].lower()
        return "final answer" in last_line or "the answer is" in last_line
    if answer and (stated := stated_answer(text) or answer):
        # `Answer: Let's think step by step` only opens the working.
        return bool(stated.text) and not stated.text.startswith(("Let", "First", "To ", "We "))
    return bool(_BARE_ANSWER.fullmatch(text.strip().rpartition("\n")[2]))


def _restates(asked: str, question: str) -> bool:
    """Whether a line has most of the question's words. Without a question, any line may."""
    words = set(_WORD.findall(question[:_LOOK_BACK_CHARS].partition("\n")[0].lower()))
    return 2 * len(words.intersection(_WORD.findall(asked.lower()))) >= len(words)
