"""Short ways to call the reward function."""

from rlprep_verl import compute_score

KEYS = {"score", "acc", "format_ok", "timed_out", "pred", "row_id"}
ENDLESS = r"\boxed{9^{9^{9^9}}}"


def score(scorer, reference, response, meta=None, **options):
    return compute_score("any", response, reference, {"scorer": scorer, "meta": meta}, **options)


def boxed(answer):
    return rf"\boxed{{{answer}}}"
