"""Holds out a share of the training rows as an evaluation split."""

from collections.abc import Collection

import polars as pl

from rlprep.pipelines.columnar.digest import seeded_hash
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.rows.identity import identify_without_options
from rlprep.schemas.dataset_spec import DatasetSpec

HELD_OUT = "test"


def check_holdout(data: DatasetSpec, label: str, splits: Collection[str]) -> None:
    """Refuse a share that clashes with the splits that are read from the input `label`."""
    if data.test_share and data.split:
        raise UsageError("'test_share' makes the splits itself, so it can't go with 'split'.")
    if data.test_share and HELD_OUT in splits:
        raise UsageError(f"{label} has a split {HELD_OUT!r} already, so leave out 'test_share'.")


def held_out(data: DatasetSpec, is_training: bool, drafts: pl.DataFrame) -> pl.Series:
    """Which rows `test_share` holds out. Only the question decides, so it is never in both."""
    if not data.test_share or not is_training:
        return pl.repeat(False, drafts.height, eager=True)
    hashes = seeded_hash(identify_without_options(drafts)["problem"], data.seed, purpose="test")
    return hashes < int(data.test_share * 2**64)
