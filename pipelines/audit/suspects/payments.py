"""One answer that is paid on unrelated rows whose ground truths differ."""

import re
import sqlite3
from collections.abc import Callable, Iterator

from rlprep.pipelines.audit.suspects.findings import (
    Sample,
    Suspect,
    ending,
    quoted,
    suspect,
    truth_of,
)
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.rollouts.prompt_index import plain
from rlprep.pipelines.source import Record
from rlprep_verl.reading.answers import marked_answer

MIN_ROWS = 3
# `compute_score` cuts an answer here, and two programs may well begin alike.
_CUT_CHARS = 200


class Payments:
    """Keeps each payment that the row's ground truth doesn't explain."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(
            "CREATE TABLE paid (answer, problem, truth, question, example,"
            " PRIMARY KEY (answer, problem))"
        )

    def add(self, position: int, row: Record, sample: Sample, verdict: bool | None) -> None:
        if not (verdict or sample.is_right):
            return
        kind, truth = kind_for(row["extra_info"]["scorer"]), truth_of(row)
        answer = _answer(sample, kind)
        if kind.reads_short_answer and sample.ours:
            is_explained = sample.is_right
        else:
            is_explained = not truth or _states(truth, answer)
        if is_explained:
            return
        payer = "Our scorer" if sample.is_right else f"The run, in {sample.file},"
        example = f"{payer} paid it here, in a response that ends: {ending(sample.response)}"
        keys = (hash(plain(answer)), position, hash(truth), hash(row["extra_info"]["question"]))
        self._db.execute(
            "INSERT OR IGNORE INTO paid VALUES (?, ?, ?, ?, ?)",
            (*keys, f"{quoted(answer)}\n{example}"),
        )

    def suspects(self, row_at: Callable[[int], Record]) -> Iterator[Suspect]:
        for answer, rows, truths in self._db.execute(
            "SELECT answer, COUNT(*), COUNT(DISTINCT truth) AS truths FROM paid GROUP BY answer"
            " HAVING MIN(truths, COUNT(DISTINCT question)) >= ? ORDER BY 2 DESC, MIN(rowid)",
            (MIN_ROWS,),
        ):
            firsts = self._db.execute(
                "SELECT MIN(problem) FROM paid WHERE answer = ? GROUP BY truth ORDER BY 1 LIMIT ?",
                (answer, MIN_ROWS),
            )
            listed = ", ".join(quoted(truth_of(row_at(position))) for (position,) in firsts)
            for position, texts in self._db.execute(
                "SELECT problem, example FROM paid WHERE answer = ? ORDER BY problem", (answer,)
            ):
                shown, _, example = texts.partition("\n")
                evidence = (
                    f"{shown} is paid on {rows:,} rows with {truths:,} different ground truths, "
                    f"such as {listed}. {example}"
                )
                yield suspect(row_at(position), "paid_everywhere", evidence)


def _answer(sample: Sample, kind: Kind) -> str:
    """What a response is compared by: its answer if it has one, or else all its text."""
    if (kind.reads_short_answer or kind.runs_code) and 0 < len(sample.answer) < _CUT_CHARS:
        return sample.answer
    marked = marked_answer(sample.response, "boxed")
    return marked.text if marked and marked.text else sample.response


def _states(truth: str, answer: str) -> bool:
    """Whether the answer is a whole word or number of the ground truth, which may be JSON."""
    said = answer.strip().rstrip(".").casefold()
    if not said or said not in truth.casefold():
        return False
    return re.search(rf"(?<![\w.]){re.escape(said)}(?!\w)", truth.casefold()) is not None
