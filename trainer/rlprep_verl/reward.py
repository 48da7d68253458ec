"""The reward function that verl calls."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.registry import (
    BUILT_IN,
    MODEL,
    STOCK,
    answer_format,
    plugin,
    read_meta,
    scorer_for,
)
from rlprep_verl.response import answering_part
from rlprep_verl.stock import stock_grade
from rlprep_verl.workers.pool import Crash, Timeout, pool

_SHOWN_CHARS = 200
_MAX_SECONDS = 86_400


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    strict: bool = False,
    timeout: float = 5.0,
    stock_timeout: float = 300.0,
    **kwargs: Any,
) -> dict[str, float | str]:
    """Score one response. The result has the same keys for every row.

    `strict` gives 0 to an answer that isn't in the format that the prompt asked for. `timeout`
    is the seconds that one response may take, and `stock_timeout` the same for verl's own
    scorers, which run test suites. Other keywords go to those.
    """
    if not (0 < timeout <= _MAX_SECONDS and 0 < stock_timeout <= _MAX_SECONDS):
        raise ScorerError(f"timeout and stock_timeout must be above 0, and at most {_MAX_SECONDS}.")
    source, response, info = str(data_source), str(solution_str or ""), extra_info or {}
    scorer = info.get("scorer") or scorer_for(source)
    timed_out = False
    try:
        if scorer in BUILT_IN:
            task = _task(source, scorer, ground_truth, info, timeout)
            grade = BUILT_IN[scorer].grade(answering_part(response, task.question), task)
        elif scorer == STOCK:
            grade = stock_grade(stock_timeout, source, response, ground_truth, extra_info, **kwargs)
        elif scorer == MODEL:
            raise ScorerError(f"Rows of {source} are for a reward model. No rule can score them.")
        else:
            grade = _users_grade(scorer, timeout, response, ground_truth, dict(info))
    except Timeout:
        grade, timed_out = Grade(0.0, False), True
    return {
        "score": grade.score if grade.format_ok or not strict else 0.0,
        "acc": float(grade.score == 1 and (grade.format_ok or not strict)),
        "format_ok": float(grade.format_ok),
        "timed_out": float(timed_out),
        # verl writes this to UTF-8 files, which can't hold a lone surrogate.
        "pred": grade.answer[:_SHOWN_CHARS].encode(errors="replace").decode(),
        "row_id": str(info.get("row_id") or ""),
    }


def _task(
    source: str, scorer: str, reference: Any, info: Mapping[str, Any], timeout: float
) -> Task:
    if reference is None:
        raise ScorerError(f"A row of {source} has no ground truth.")
    meta = read_meta(info.get("meta"))
    question = question if isinstance(question := info.get("question"), str) else ""
    return Task(reference, answer_format(source, scorer, meta), meta, timeout, question)


def _users_grade(scorer: str, timeout: float, *row: Any) -> Grade:
    try:
        result = pool(plugin(scorer)).call(timeout, *row)
    except Crash as crash:
        raise ScorerError(f"Scorer {scorer!r} took its process down.") from crash
    score = result.score if isinstance(result, Grade) else result
    if not isinstance(score, Real) or not 0 <= float(score) <= 1:
        raise ScorerError(
            f"Scorer {scorer!r} gave {result!r}, not a Grade or a number from 0 to 1."
        )
    if isinstance(result, Grade):
        return Grade(float(score), bool(result.format_ok), str(result.answer))
    return Grade(float(score))
