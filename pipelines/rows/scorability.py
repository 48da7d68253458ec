"""Showing that a row can be scored: its own answer earns 1, and an empty response 0."""

import polars as pl

from rlprep.pipelines.extract import BALANCED
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import BUILT_IN, STOCK, answer_format
from rlprep_verl.scorers.qa import targets
from rlprep_verl.stock import CODE_SOURCES, stock_verl_scores

_PLAIN_NUMBER = r"^-?[0-9]{1,100}(?:\.[0-9]{1,100})?$"
_MARKERS = r"\\boxed|\\fbox|<[/|a-z]"

_FIRST_TEST = r'"inputs"\s*:\s*\[\s*[^\]\s]'
_NO_TESTS = 'reward_model.ground_truth has no tests, as {"inputs": [...], "outputs": [...]}'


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
    """For each valid row, why it can't be scored, or null."""
    info, reference = pl.col("extra_info").struct, pl.col("reward_model").struct["ground_truth"]
    cases = rows.select("data_source", info["scorer"], info["meta"], reference).with_row_index()
    faults = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    for (source, scorer), group in cases.filter(is_valid).group_by("data_source", "scorer"):
        if scorer in BUILT_IN:
            faults = faults.scatter(group["index"], _faults(group.drop("index"), source, scorer))
        elif scorer == STOCK and not stock_verl_scores(source):
            fault = f"neither rlprep nor verl has a scorer for {source!r}; name one with `scorer`"
            faults = faults.scatter(group["index"], fault)
        elif scorer == STOCK and source in CODE_SOURCES:
            untested = group.filter(~pl.col("ground_truth").str.contains(_FIRST_TEST))
            faults = faults.scatter(untested["index"], _NO_TESTS)
    return faults


def _faults(cases: pl.DataFrame, source: str, scorer: str) -> pl.Series:
    # A row may ask for a format of its own, and stands only for rows that ask for the same.
    has_own = pl.col("meta").str.contains('"answer_format"', literal=True)
    own = pl.when(has_own).then("meta").str.json_path_match("$.answer_format").fill_null("")
    formats = cases.select(own).to_series().replace("", answer_format(source, scorer))
    asked = formats[0] if formats.n_unique() == 1 else "several"
    kind = kind_of(pl.col("ground_truth"), scorer, asked)
    kinds = cases.select(pl.lit(formats) + "\n" + kind).to_series()
    firsts = kinds.is_first_distinct()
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
