"""Scores a puzzle with reasoning-gym's own check. Only full marks count."""

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.puzzles.entry import entry_of, require_package
from rlprep_verl.reading.answers import final_answer
from rlprep_verl.workers.pool import pool


def grade(response: str, task: Task) -> Grade:
    require_package()
    entry = entry_of(task.reference)
    answer = final_answer(response, task.answer_format)
    checks = pool("rlprep_verl.puzzles.checks:verdict", label="The gym scorer")
    if isinstance(verdict := checks.call(task.timeout, answer.text, entry), str):
        raise ScorerError(f"The row can't be scored: {verdict}.")
    return Grade(float(verdict), answer.follows(task.answer_format), answer.text)
