"""The reward function that verl calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.own.scorer import find_own
from rlprep_verl.reading.response import answering_part, spoken_part
from rlprep_verl.registry import BUILT_IN, MODEL, STOCK, answer_format, read_meta, scorer_for
from rlprep_verl.settings import is_on
from rlprep_verl.stock import stock_grade
from rlprep_verl.workers.pool import Timeout

_SHOWN_CHARS = 200
_MAX_SECONDS = 86_400


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    strict: bool = False,
    opens_think: bool = False,
    timeout: float = 5.0,
    stock_timeout: float = 300.0,
    own_scorers: Sequence[Mapping[str, Any]] | None = None,
    **kwargs: Any,
) -> dict[str, float | str]:
    """Score one response. The result has the same keys for every row.

    `strict` gives the lowest score to an answer that isn't in the format that the prompt asked
    for. `opens_think` gives it to a response with no `</think>`, for models whose template opens
    `<think>` itself. `timeout` is the seconds that one response may take, and `stock_timeout` the
    same for verl's own scorers, which run test suites. `own_scorers` gives the file and the range
    of each of the user's scorers. Other keywords go to the scorers: ours, verl's and the user's.

    The `code` scorer reads `sandbox_fusion_url` (a server to use in place of bubblewrap),
    `memory_limit_mb` and `test_timeout` (the seconds for one test). The `judge` scorer reads
    `judge_endpoint` and `judge_model` (or else $RLPREP_JUDGE_ENDPOINT and $RLPREP_JUDGE_MODEL),
    `judge_timeout` (the seconds to wait for the server), `judge_max_chars` (a longer response
    scores 0) and `judge_max_tokens` (the length of the judge's reply). The judge's key is never a
    keyword, because verl logs those: it comes from $RLPREP_JUDGE_API_KEY.
    """
    if not (0 < timeout <= _MAX_SECONDS and 0 < stock_timeout <= _MAX_SECONDS):
        raise ScorerError(f"timeout and stock_timeout must be above 0, and at most {_MAX_SECONDS}.")
    strict, opens_think = is_on("strict", strict), is_on("opens_think", opens_think)
    source, response, info = str(data_source), str(solution_str or ""), extra_info or {}
    scorer = info.get("scorer") or scorer_for(source)
    never_closes = opens_think and "</think>" not in response
    lowest, is_right, timed_out = 0.0, None, False
    try:
        if scorer in BUILT_IN:
            task = _task(source, scorer, ground_truth, info, timeout, kwargs)
            # The scorer runs even on nothing, so that a broken row is always reported.
            said = "" if never_closes else response
            reads_all = BUILT_IN[scorer].reads_all
            answer = spoken_part(said) if reads_all else answering_part(said, task.question)
            grade = BUILT_IN[scorer].grade(answer, task)
        elif scorer == MODEL:
            raise ScorerError(f"Rows of {source} are for a reward model. No rule can score them.")
        else:
            own = None if scorer == STOCK else find_own(str(scorer), own_scorers)
            lowest = own.lowest if own else 0.0
            row = {"data_source": source, "solution_str": response, "ground_truth": ground_truth}
            if never_closes or response.rfind("<think>") > response.rfind("</think>"):
                grade = Grade(lowest, False)
            elif own:
                grade, is_right = own.grade(timeout, row | {"extra_info": dict(info)}, kwargs)
            else:
                grade = stock_grade(stock_timeout, row | {"extra_info": extra_info}, kwargs)
    except Timeout:
        grade, timed_out = Grade(lowest, False), True
    counts = not never_closes and (grade.format_ok or not strict)
    if is_right is None:  # A user's range may begin at 1.
        is_right = grade.score == 1 and grade.score > lowest
    return {
        "score": grade.score if counts else lowest,
        "acc": float(counts and is_right),
        "format_ok": float(grade.format_ok),
        "timed_out": float(timed_out),
        # verl writes this to UTF-8 files, which can't hold a lone surrogate.
        "pred": grade.answer[:_SHOWN_CHARS].encode(errors="replace").decode(),
        "row_id": str(info.get("row_id") or ""),
    }


def _task(
    source: str,
    scorer: str,
    reference: Any,
    info: Mapping[str, Any],
    timeout: float,
    settings: Mapping[str, Any],
) -> Task:
    if reference is None:
        raise ScorerError(f"A row of {source} has no ground truth.")
    meta = read_meta(info.get("meta"))
    question = question if isinstance(question := info.get("question"), str) else ""
    return Task(reference, answer_format(source, scorer, meta), meta, timeout, question, settings)
