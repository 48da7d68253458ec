"""Scores a reader's response, with only those scorers that run no code and ask no model."""

from dataclasses import dataclass

from rlprep.pipelines.browse.views import Row
from rlprep.pipelines.errors import excerpt, redacted
from rlprep.pipelines.kinds import kind_for
from rlprep_verl import ScorerError, compute_score

_MOST_CHARS = 200_000


@dataclass(frozen=True)
class Trial:
    score: float | None = None
    answer: str = ""
    """What the scorer read as the response's answer."""
    format_ok: bool = False
    timed_out: bool = False
    refusal: str | None = None
    """Why there is no score."""


def why_not(row: Row) -> str | None:
    kind = kind_for(row.values["extra_info"]["scorer"])
    if kind.left_to:
        return f"This row is scored in training, by {kind.left_to}."
    if not kind.is_built_in:
        does = "is not built in, and would run its author's code"
    elif kind.runs_code or kind.calls_model:
        does = "would run the response as code" if kind.runs_code else "would ask a model"
    else:
        return None
    return (
        f"The scorer {excerpt(kind.name)} {does}, which the browser never does. To try a "
        "response, call `rlprep_verl.compute_score`."
    )


def try_response(row: Row, response: str) -> Trial:
    if refusal := why_not(row):
        return Trial(refusal=refusal)
    if len(response) > _MOST_CHARS:
        return Trial(refusal=f"The response is over {_MOST_CHARS:,} characters. Shorten it.")
    source, truth = row.values["data_source"], row.values["reward_model"]["ground_truth"]
    try:
        # A form sends each line break as two characters, and a model writes one.
        got = compute_score(source, response.replace("\r\n", "\n"), truth, row.values["extra_info"])
    except ScorerError as error:
        return Trial(refusal=redacted(f"The scorer refuses this row: {error}"))
    score, answer = float(got["score"]), str(got["pred"])
    return Trial(score, answer, bool(got["format_ok"]), bool(got["timed_out"]))
