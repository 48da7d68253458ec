"""Putting a batch of rows through the self-check of each row's kind."""

import polars as pl

from rlprep.pipelines.kinds import kind_for


def unscorable(rows: pl.DataFrame, is_valid: pl.Series) -> pl.Series:
    """For each valid row, why it can't be scored, or null."""
    info, reference = pl.col("extra_info").struct, pl.col("reward_model").struct["ground_truth"]
    cases = rows.select("data_source", info["scorer"], info["meta"], reference).with_row_index()
    faults = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    for (source, scorer), group in cases.filter(is_valid).group_by("data_source", "scorer"):
        faults = faults.scatter(group["index"], kind_for(scorer).self_check(group, source))
    return faults
