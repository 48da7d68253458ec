"""What verl can score by itself, and handing a row to it."""

import math
import threading
from collections.abc import Collection, Mapping
from concurrent import futures
from typing import Any

from rlprep_verl.grade import Grade, ScorerError
from rlprep_verl.workers.pool import Timeout

NUMINA_PARTS = ("aops_forum", "synthetic_math", "amc_aime", "synthetic_amc", "cn_k12", "olympiads")
CODE_SOURCES = ("codecontests", "apps", "codeforces", "taco")
_SEARCH_SETS = ("nq", "triviaqa", "popqa", "hotpotqa", "2wikimultihopqa", "musique", "bamboogle")
SEARCH_SOURCES = tuple(f"searchR1_{name}" for name in _SEARCH_SETS)
_DAPO_SOURCES = ("math", "math_dapo", "math_dapo_reasoning")

# The keys of `default_compute_score` in verl 0.9.1, less `searchR1_*`: that scorer wants its ground
# truth as a dict, and a published one is always text.
_KEYS = frozenset(
    {
        "openai/gsm8k",
        "lighteval/MATH",
        "DigitalLearningGmbH/MATH-lighteval",
        "HuggingFaceH4/MATH-500",
        *_DAPO_SOURCES,
        *(f"numina_{part}" for part in NUMINA_PARTS),
        "hiyouga/geometry3k",
        *CODE_SOURCES,
    }
)


def stock_verl_scores(data_source: str) -> bool:
    """Whether unmodified verl has a scorer for published rows with this `data_source`."""
    return data_source in _KEYS or is_dapo(data_source)


def is_dapo(data_source: str) -> bool:
    """verl gives these to DAPO's scorer, which reads `Answer: ...`, and alone returns a dict."""
    return data_source in _DAPO_SOURCES or data_source.startswith("aime")


def stock_verl_scores_together(data_sources: Collection[str]) -> bool:
    """A batch in which some scores are dicts and others numbers can crash it."""
    return all(map(stock_verl_scores, data_sources)) and len(set(map(is_dapo, data_sources))) < 2


def stock_grade(seconds: float, row: Mapping[str, Any], options: Mapping[str, Any]) -> Grade:
    """verl's own verdict, brought into 0..1.

    It runs on a thread, which is given up at the deadline. verl starts and ends the processes
    that run a model's code, and only it can do that safely.
    """
    data_source, truth = row["data_source"], row["ground_truth"]
    try:
        from verl.utils.reward_score import default_compute_score
    except ImportError as error:
        raise _no_scorer(data_source, f"verl can't be imported ({error})") from error

    outcome: futures.Future[Any] = futures.Future()

    def run() -> None:
        try:
            outcome.set_result(default_compute_score(*row.values(), **options))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not futures.wait([outcome], seconds).done:
        raise Timeout
    if isinstance(outcome.exception(), NotImplementedError):
        raise _no_scorer(data_source, "verl has none either") from outcome.exception()
    result = outcome.result()
    score = float(result["score"] if isinstance(result, dict) else result)
    if not math.isfinite(score):
        shown = "NaN" if math.isnan(score) else score
        raise ScorerError(f"verl's scorer for {data_source!r} gave {shown}.")
    # verl compares texts, and so would take an empty box for the answer to a row that has none.
    if truth is None or (isinstance(truth, str) and not truth.strip()):
        return Grade(0.0)
    return Grade(min(max(score, 0.0), 1.0))


def _no_scorer(data_source: str, cause: str) -> ScorerError:
    return ScorerError(
        f"rlprep_verl has no scorer for the data_source {data_source!r}, and {cause}. "
        "Name one in the row's extra_info.scorer."
    )
