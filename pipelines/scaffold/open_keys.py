"""Checks a guess on the rows that it makes of the sample, and finds the keys to ask about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds import kind_for, scorer_list
from rlprep.pipelines.kinds.number import WITH_UNIT
from rlprep.pipelines.kinds.sample import Guess, mostly
from rlprep.pipelines.scaffold.columns import plain
from rlprep.pipelines.source import Record
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import answer_format

_OpenKey = tuple[str, str]
"""A recipe key that the user must fill in, and the advice on it."""

_MANY = 0.2
"""A fault in a greater share of the rows comes from the guess, and not from a few dirty rows."""
_PROBES = 8
_ALONE_CHARS = 200
_POINTS_ELSEWHERE = re.compile(
    r"(?i)\b(?:which (?:one )?of (?:the following|these)"
    r"|(?:in|to|from|on|of) th(?:e|is) (?:\w+ )?(?:passage|text|article|story|paragraph)"
    r"|(?:in|to|from) the (?:figure|diagram|image|picture)"
    r"|(?:the following|this) (?:sentence|text|review|word|passage)|shown (?:above|below))"
    r"\b[^:\n\"]*$"
)
_PLACEHOLDER = re.compile(r"\b(?:number0|N_00)\b")
_GIVES_AWAY = r"(?i:answer is:? |answer: ?|#### ?|\\boxed\{)"
_SELF_EVIDENT = {"yes", "no", "maybe", "true", "false"}


@dataclass(frozen=True)
class TriedRow:
    """A row of the sample that a build would publish."""

    row: Record

    @property
    def question(self) -> str:
        return str(self.row["extra_info"]["question"])

    @property
    def answer(self) -> str:
        truth = self.row["reward_model"]["ground_truth"]
        return kind_for(self.row["extra_info"]["scorer"]).right_answer(truth)

    @property
    def problem(self) -> str:
        return str((self.row["prompt"], self.row.get("images"), self.row.get("tools_kwargs")))

    def rewards(self, answer: str) -> bool:
        info, source = self.row["extra_info"], self.row["data_source"]
        response = TEMPLATES[answer_format(source, info["scorer"], info["meta"])].format(answer)
        try:
            truth = self.row["reward_model"]["ground_truth"]
            return bool(compute_score(source, response, truth, info)["score"] == 1)
        except ScorerError:
            return False


def open_keys(guess: Guess, rows: Sequence[TriedRow], faults: Sequence[str]) -> Iterator[_OpenKey]:
    """`faults` are the reasons for which the sample's other rows were rejected."""
    total = len(rows) + len(faults)
    if unclear := [fault for fault in faults if "set decimal" in fault]:
        yield "decimal", f"Which is the decimal mark? Say comma or point, since {unclear[0]}."
    if several := [fault for fault in faults if "set several_answers" in fault]:
        yield (
            "several_answers",
            f"Is the last answer the whole one? In {len(several)} of the first {total} rows, "
            f"{several[0].partition('. If the last')[0]}. Say last, or reject to drop such rows.",
        )
    faults = [fault for fault in faults if fault not in several]
    is_many = len(faults) > max(1, _MANY * total) or (faults and not rows)
    if is_many and not (unclear or "decimal" in guess.open):
        yield (
            "scorer" if guess.is_verl else "answer",
            f"Is this the right reading? It rejects {len(faults)} of the first {total} rows, "
            f"as when {excerpt(faults[0], 200).rstrip('.')}.",
        )
    if not rows or "scorer" not in guess.keys:
        return
    if not guess.is_verl:
        yield from _conflicts(guess, rows)
    if (kind := kind_for(guess.keys["scorer"])).reads_short_answer and not kind.has_options:
        about = "scorer" if guess.is_verl else "question"
        yield from ((about, advice) for advice in _unfit_questions(rows))
        yield from (("scorer", advice) for advice in _unfit_answers(guess, rows))


def _conflicts(guess: Guess, rows: Sequence[TriedRow]) -> Iterator[_OpenKey]:
    by_problem = defaultdict(list)
    for row in rows:
        by_problem[row.problem].append(row)
    groups = [group for group in by_problem.values() if len({r.answer for r in group}) > 1]
    share = sum(map(len, groups)) / len(rows)
    # One pair may be a slip in the data, which the build will drop.
    if share > (_MANY / 4 if len(groups) > 1 else 2 * _MANY):
        others = ", ".join(map(repr, guess.keys.get("meta", ()))) or "another column"
        yield (
            "question",
            f"Rows that ask {excerpt(groups[0][0].question, 80)!r} have different answers. "
            f"Is part of the problem in {others}?",
        )


def _unfit_questions(rows: Sequence[TriedRow]) -> Iterator[str]:
    partial = [
        row.question
        for row in rows
        if len(row.question) < _ALONE_CHARS
        and not row.row.get("images")
        and "\n" not in row.question
        and _POINTS_ELSEWHERE.search(row.question)
    ]
    if len(partial) > _MANY * len(rows):
        yield f"{partial[0]!r} makes no sense alone. Where is the rest of the problem?"
    if mostly(rows, lambda row: _PLACEHOLDER.search(row.question)):
        yield f"{excerpt(rows[0].question, 80)!r} has placeholders. Where are its numbers?"
    told = [r for r in rows if re.search(rf"{_GIVES_AWAY}{re.escape(r.answer)}(?!\w)", r.question)]
    if len(told) > _MANY * len(rows) or mostly(rows, lambda row: row.answer == row.question):
        yield f"The answer stands in {excerpt((told or rows)[0].question, 80)!r}. Should it?"


def _unfit_answers(guess: Guess, rows: Sequence[TriedRow]) -> Iterator[str]:
    scorer, answers = guess.keys["scorer"], [row.answer for row in rows]
    signed = [row for row in rows if re.match(r"\W*-", row.answer)][:_PROBES]
    for row in signed:
        unsigned = row.answer.replace("-", "", 1)
        if re.search("[1-9]", unsigned) and row.rewards(unsigned):
            yield f"{scorer} can't tell {row.answer!r} from {unsigned!r}. Which scorer can?"
    measures = [(row, match[1]) for row in rows if (match := WITH_UNIT.fullmatch(row.answer))]
    if len(measures) > _MANY * len(rows) and not measures[0][0].rewards(measures[0][1]):
        row, number = measures[0]
        yield f"{scorer} gives {number} nothing where the answer is {row.answer!r}. Is that right?"
    words = median(len(re.findall(r"(?<!\S)[^\W\d]{2,}", answer)) for answer in answers)
    if words > 5 or (words > 1 and mostly(answers, lambda answer: answer.endswith("."))):
        yield (
            f"The answers are sentences, such as {excerpt(answers[0], 80)!r}, and {scorer} "
            "rewards only their very words. Should a model judge them? If so, choose "
            f"{scorer_list(lambda kind: kind.calls_model)}."
        )
    if _are_unnamed_classes(guess, rows):
        labels = sorted({answer.casefold() for answer in answers})
        yield (
            f"The answers look like classes ({', '.join(labels[:5])}), which the prompt "
            "doesn't name. Name them in `question` or `options`, and then choose the scorer."
        )


def _are_unnamed_classes(guess: Guess, rows: Sequence[TriedRow]) -> bool:
    labels = {row.answer.casefold() for row in rows}
    is_label = plain(guess.keys.get("answer", "")) == "label"
    if any(re.search("[0-9]", label) for label in labels):
        return is_label and all(re.fullmatch("[0-9]", label) for label in labels)
    are_few = len(rows) >= 5 * max(len(labels), 2) and len(labels) <= 10
    are_named = mostly(rows, lambda row: row.answer.casefold() in row.problem.casefold())
    return (is_label or are_few) and not (are_named or labels <= _SELF_EVIDENT)
