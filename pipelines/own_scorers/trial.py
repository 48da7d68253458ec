"""Running a scorer's file that the user named: to see that it loads, and on a few rows."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.own_scorers.pin import as_option
from rlprep.pipelines.source import Record
from rlprep.schemas.manifest import OwnScorer
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.own.scorer import find_own

TRIED_ROWS = 5


def check_loads(scorers: Iterable[OwnScorer]) -> None:
    """Imports each file in a process of its own, as the run will."""
    for scorer in (scorer for scorer in scorers if scorer.file):
        try:
            find_own(scorer.name, as_option([scorer])).workers.start()
        except ScorerError as error:
            raise UsageError(
                f"The scorer {scorer.file}:{scorer.function} can't be loaded{_cause(scorer, error)}"
            ) from None


def trial_warning(scorer: OwnScorer, rows: Sequence[Record]) -> str | None:
    """Only its author knows what a right response looks like, so no row is rejected for this."""
    lowest = scorer.score_range[0] if scorer.score_range else 0
    for row in rows:
        info, truth = row["extra_info"], row["reward_model"]["ground_truth"]
        start, place = f"The scorer {scorer.name}", f"{info['split']} row {info['index']}"
        for what, response in ("an empty response", ""), ("the bare ground truth", truth):
            try:
                result = compute_score(
                    row["data_source"], response, truth, info, own_scorers=as_option([scorer])
                )
            except ScorerError as error:
                cause = _cause(scorer, error)
                return f"{start} would stop a run. It fails on {what} to {place}{cause}"
            if result["timed_out"]:
                return f"{start} timed out on {what} to {place}."
            if not response and float(result["score"]) > lowest:
                return (
                    f"{start} pays {result['score']:g} for {what} to {place}, and its lowest "
                    f"score is {lowest:g}. A policy may learn to give no answer."
                )
    return None


def _cause(scorer: OwnScorer, error: ScorerError) -> str:
    """The end of a traceback, with the last line of the user's file that it names."""
    name = re.escape(Path(str(scorer.file)).name)
    lines = [f" on line {n}" for n in re.findall(rf'[/"]{name}", line (\d+)', str(error))]
    *_, last = re.findall(r"(?m)^[\w.]+(?:Error|Exception|Exit)\b.*", str(error)) or [
        str(error).strip().rpartition("\n")[2]
    ]
    return f"{''.join(lines[-1:])}: {last[:500].rstrip('.')}."
