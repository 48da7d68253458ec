"""Makes a solution or a rollout into a target: a response that its row's scorer pays, strictly."""

import re
from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.kinds.code_cases import is_python, whole_program
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep_verl.reading.answers import TEMPLATES, final_answer
from rlprep_verl.reading.response import answering_part, spoken_part
from rlprep_verl.registry import answer_format, read_meta

DIFFERS = "the solution reaches another answer, or an unclear one"
UNPAID = "the solution doesn't score"

_CALCULATOR_NOTE = re.compile(r"<<(?! )[^<>\n=]*=[^<>\n]*>>")
_CLOSING = re.compile(
    r"(?im)(?:^[ \t]*(?:the )?(?:correct |final )?(?:answer|ans|option)(?: is\b|\s?:).{1,40}"
    r"|####.{1,80}|<answer>.*</answer>)\Z"
)
_NUMBER = re.compile(r"-?\d+(?:[.,/]\d+)*")
_RESULT = re.compile(r"(?i)=|\b(?:so|thus|hence|therefore|is|are|has|have|gets?|gives?)\b")
_DOUBT = re.compile(r"(?i)\b(?:not|or|unlike|wrong|incorrect)\b|n't")
_LETTER = re.compile(r"(?i)(?:\b(?:answer|ans|option|choice|imo)\b.*\b|^\W*|[.,] )([a-z])\W*$")


class NoTargetError(Exception):
    """Its message is the cause under which the row is counted."""


class Targets:
    def __init__(self, row: Mapping[str, Any], scorer: RowScorer) -> None:
        self._row, self._scorer, self._info = row, scorer, row["extra_info"]
        self._kind = kind_for(self._info["scorer"])
        self._truth = row["reward_model"]["ground_truth"]

    def from_solution(self) -> str:
        text, kind = (self._info["answer"] or "").strip(), self._kind
        if kind.is_built_in and not kind.reads_short_answer:
            # Where a kind can spell out the whole response, as for a tool call, that is a solution.
            if (whole := kind.right_answer(self._truth)) != self._truth:
                return text if text and self._pays(text) else self._paid(whole)
            text = self._fenced(text) if text and kind.runs_code else text
        if not text:
            raise NoTargetError("the row has no solution")
        if not kind.reads_short_answer:
            return self._paid(text)
        text = _CALCULATOR_NOTE.sub("", text)
        result = self._scorer.score(self._row, text)
        if not (result["acc"] or self._states_no_other(text, str(result["pred"]))):
            raise NoTargetError(DIFFERS)
        return self._closed(text)

    def from_rollout(self, response: str) -> str:
        """A model that gave no answer did not pass, so here only a right one is ever closed."""
        spoken = spoken_part(response)
        thinking = response[: response.rfind("</think>") + 1]
        text = response[: response.find(spoken, len(thinking)) + len(spoken)].strip()
        if not self._kind.reads_short_answer:
            return self._paid(text)
        if not self._scorer.score(self._row, text)["acc"]:
            raise NoTargetError(DIFFERS)
        return self._closed(text)

    def _pays(self, text: str) -> bool:
        result = self._scorer.score(self._row, text)
        return bool(result["acc"] and result["format_ok"])

    def _paid(self, text: str) -> str:
        if not self._pays(text):
            raise NoTargetError(UNPAID)
        return text

    def _fenced(self, code: str) -> str:
        code = whole_program(code, self._info["question"])
        if "```" in code and not is_python(code):
            return code
        fence = "``````" if "```" in code else "```"
        return f"{fence}python\n{code}\n{fence}"

    def _closed(self, text: str) -> str:
        """The text, ending in the format that the prompt asks for and in no other."""
        asked = answer_format(self._row["data_source"], self._kind.name, self._info["meta"])
        right, last = self._kind.right_answer(self._truth), _last_line(text)
        is_closed = final_answer(last, asked).format == asked
        if asked == "statement":
            is_closed = last.rstrip(".").endswith(TEMPLATES[asked].format(right))
        if not (is_closed and self._pays(text)):
            if (own := _CLOSING.search(text)) and self._scorer.score(self._row, own[0])["acc"]:
                text = text[: own.start()].rstrip()
            elif own and not self._kind.has_options:
                raise NoTargetError(DIFFERS)
            working = "" if text == right else text
            text = self._paid(f"{working}\n\n{TEMPLATES[asked].format(right)}".lstrip())
        # The scorer passes over a next problem that a model made up, but training would not.
        if _last_line(answering_part(text, self._info["question"])) != _last_line(text):
            raise NoTargetError(UNPAID)
        return text

    def _states_no_other(self, text: str, read: str) -> bool:
        """For a solution that the scorer didn't pay, whether it ends on no other answer."""
        right, last = self._kind.right_answer(self._truth), _last_line(text)
        if self._kind.has_options:
            if read:
                return False
            texts = read_meta(self._info["meta"]).get("options") or ()
            options = {chr(ord("A") + place): str(each) for place, each in enumerate(texts)}
            if (letter := _LETTER.search(last)) and letter[1].upper() in options:
                return letter[1].upper() == self._truth and not _DOUBT.search(last)
            if reached := {key for key, each in options.items() if _ends_on(last, each)}:
                return reached == set(self._truth) and not _DOUBT.search(last)
            right = " ".join(options.pop(key, "") for key in self._truth)
            if any(_names(last, other) for other in (*options.values(), *options)):
                return False
        if final_answer(text, "statement").format or re.search(r"\\boxed|<answer>", text):
            return False
        if not _NUMBER.search(right):
            # No rule tells another answer in words from none, so the right one must be named.
            if _DOUBT.search(sentence := re.split(r"(?<=[.!?]) ", last)[-1]):
                return False
            return _names(sentence, right) or (self._kind.has_options and "=" not in text)
        if not (numbers := _NUMBER.findall(text)):
            return not _RESULT.search(last)
        if _NUMBER.findall(right) == numbers[-1:]:
            return not (_NUMBER.search(last) or _DOUBT.search(last))
        given = _NUMBER.findall(self._info["question"])
        return set(numbers) <= set(given) and not _RESULT.search(text)


def _last_line(text: str) -> str:
    """The last line that says anything, and doesn't only close a formula."""
    lines = (re.sub(r"\\end\{.*?\}", "", line).strip() for line in reversed(text.split("\n")))
    return next((line for line in lines if any(map(str.isalnum, line))), "")


def _names(text: str, answer: str) -> bool:
    case = re.IGNORECASE if len(answer) > 1 else re.NOFLAG
    return bool(answer and re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text, case))


def _ends_on(line: str, option: str) -> bool:
    """Whether the line's last numbers are those of the option."""
    line, option = (re.sub(r"(?<=\d),(?=\d{3})", "", text) for text in (line, option))
    numbers = _NUMBER.findall(option)
    return bool(numbers) and _NUMBER.findall(line)[-len(numbers) :] == numbers
