"""Showing that a row can be scored: its own answer earns 1, and an empty response 0."""

import polars as pl

from pipelines.extract import BALANCED
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.answers import TEMPLATES
from rlprep_verl.registry import BUILT_IN, answer_format
from rlprep_verl.scorers.qa import targets

_PLAIN_NUMBER = r"^-?[0-9]{1,100}(?:\.[0-9]{1,100})?$"
_MARKERS = r"\\boxed|\\fbox|</think>"


def kind_of(reference: pl.Expr, scorer: str, asked: str) -> pl.Expr:
    """Equal for references that the scorer must treat alike, so that one can stand for the rest.

    Scoring takes longer than all else that is done to a row. A property test holds these classes
    to their word.
    """
    is_alike = pl.lit(False)
    if scorer in ("number", "math"):
        is_alike = reference.str.contains(_PLAIN_NUMBER)
    if scorer == "math" and asked == "boxed":
        # A box gives back just what was put in, if its braces balance and it holds no other marker.
        is_alike = (
            reference.str.contains(rf"^{BALANCED}$")
            & reference.str.contains(r"^[!-~](?:[ -~]*[!-~])?$")
            & reference.str.contains("[0-9]")
            & ~reference.str.contains(_MARKERS)
            & (reference.str.len_bytes() < 1000)
        )
    return pl.when(is_alike).then(pl.lit("")).otherwise(reference)


def unscorable(rows: pl.DataFrame, is_valid: pl.Series) -> pl.Series:
    """For each valid row of one source, why it can't be scored, or null."""
    info = pl.col("extra_info").struct
    cases = rows.select(
        "data_source", info["scorer"], info["meta"], pl.col("reward_model").struct["ground_truth"]
    )
    tried = cases.filter(is_valid)
    if tried.is_empty() or tried["scorer"][0] not in BUILT_IN:
        return pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    source, scorer = tried.row(0)[:2]
    kind = kind_of(pl.col("ground_truth"), scorer, answer_format(source, scorer))
    # A row may ask for a format of its own, and then it stands only for rows with the same meta.
    has_own_format = pl.col("meta").str.contains('"answer_format"', literal=True)
    kind = pl.when(has_own_format).then(pl.concat_str("meta", "ground_truth")).otherwise(kind)
    kinds = cases.select(pl.when(is_valid).then(kind)).to_series()
    firsts = kinds.is_first_distinct() & is_valid
    faults = {
        key: fault
        for key, case in zip(kinds.filter(firsts), cases.filter(firsts).iter_rows(), strict=True)
        if (fault := why_unscorable(*case))
    }
    return kinds.replace_strict(faults, default=None, return_dtype=pl.String)


def why_unscorable(data_source: str, scorer: str, meta: str, reference: str) -> str | None:
    def score(response: str) -> object:
        info = {"scorer": scorer, "meta": meta}
        return compute_score(data_source, response, reference, info, strict=bool(response))["score"]

    try:
        if score("") != 0:
            return f"the {scorer} scorer rewards an empty response"
        answer = targets(reference)[0] if scorer == "qa" else reference
        response = TEMPLATES[answer_format(data_source, scorer, meta)].format(answer)
        if score(response) != 1:
            return f"the {scorer} scorer gives the right response 0: {response[:100]!r}"
    except ScorerError as error:
        return f"the {scorer} scorer refuses it: {error}"
    return None
