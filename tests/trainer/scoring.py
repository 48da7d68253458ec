"""Short ways to call the reward function."""

from rlprep_verl import compute_score

KEYS = {"score", "acc", "format_ok", "timed_out", "pred", "row_id"}
ENDLESS = r"\boxed{9^{9^{9^9}}}"


def score(scorer, reference, response, meta=None, question="", **options):
    info = {"scorer": scorer, "meta": meta, "question": question}
    return compute_score("any", response, reference, info, **options)


def boxed(answer):
    return rf"\boxed{{{answer}}}"
