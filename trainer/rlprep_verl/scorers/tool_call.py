"""Tool calls: the names and typed arguments of all calls must be right, in any order."""

import json
import re

from rlprep_verl.calls.matching import all_fit
from rlprep_verl.calls.reading import attempts_call, calls_in
from rlprep_verl.calls.truths import expected_calls, offered_tools
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.reading.restatement import only_echoes, word_run

_MAX_CHARS = 500_000
_MARKUP = re.compile(r"</?\w{1,20}(?:>|\Z)|<\|\w{1,20}\|>|```\w{0,20}")
_LETTER = re.compile(r"[^\W\d_\u115f\u1160\u3164\uffa0]")  # Hangul's fillers show nothing.
# A name before its arguments, or after what opens a call in XML, ReAct or gpt-oss's format.
_CALLED = re.compile(
    r"(?<![\w.-])(?:functions\.)?([\w.-]+)(?=\(|\s{0,9}\{| \(?\w{1,99}=)"
    r"|(?:<|Action: ?|to=functions\.)([\w.-]+)"
)
# A reply that opens as JSON or as `f(...)` does, or a call with a keyword anywhere in it.
_OTHER_NOTATION = re.compile(r"""\A[\s\[]*(?:\{|[\w.]{2,}\()|\[[\w.]{1,99}\(\w{1,99}=""")


def grade(response: str, task: Task) -> Grade:
    try:
        expected = expected_calls(task.reference)
    except (ValueError, RecursionError) as error:
        shown = str(task.reference)[:100]
        raise ScorerError(f"The ground truth {shown!r} is no list of calls: {error}.") from None
    if len(response) > _MAX_CHARS:
        return Grade(0.0, False)
    try:
        given = calls_in(response)
    except ValueError:
        return Grade(0.0, False)
    if not given:
        is_reply = _is_reply(response, task)
        return Grade(float(is_reply and not expected), is_reply, "[]" if is_reply else "")
    # A question that quotes earlier calls may hold the right one.
    is_echo = attempts_call(task.question) and word_run(task.question) in word_run(response)
    is_right = not is_echo and all_fit(expected, given)
    return Grade(float(is_right), True, json.dumps(given, ensure_ascii=False))


def _is_reply(response: str, task: Task) -> bool:
    """Whether it says something of its own, and tries no call in a notation that we don't read."""
    text = _MARKUP.sub(" ", response)
    if not _LETTER.search(text) or only_echoes(text, _MARKUP.sub(" ", task.question)):
        return False
    offered = offered_tools(task.meta) or set()
    called = (found[1] or found[2] for found in _CALLED.finditer(f"{response}\n{text}"))
    return not _OTHER_NOTATION.search(text) and offered.isdisjoint(called)
