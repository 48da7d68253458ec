"""Holds out shares of the training rows as evaluation splits."""

from collections.abc import Collection

import polars as pl

from rlprep.pipelines.columnar.digest import seeded_hash
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.rows.identity import identify_without_options
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.split_names import SPLIT_WORDS


def shares(data: DatasetSpec) -> dict[str, float]:
    """The share of each split to hold out. An earlier split takes its rows first."""
    asked = {"test": data.test_share, "validation": data.validation_share}
    return {split: share for split, share in asked.items() if share}


def check_holdout(data: DatasetSpec, label: str, splits: Collection[str]) -> None:
    """Refuse a share that clashes with the splits that are read from the input `label`."""
    if sum(shares(data).values()) >= 1:
        raise UsageError(
            f"'test_share' and 'validation_share' leave no training rows of {label}. "
            "They must add up to less than 1."
        )
    for held in shares(data):
        if data.split:
            raise UsageError(
                f"'{held}_share' makes the splits itself, so it can't go with 'split'."
            )
        for split in sorted(splits):
            validates = split.lower() in SPLIT_WORDS[held] and data.roles.get(split) != "training"
            if split == held or (held == "validation" and validates):
                raise UsageError(
                    f"{label} has a split {split!r} already, so leave out '{held}_share' for it."
                )


def held_out_as(data: DatasetSpec, is_training: bool, drafts: pl.DataFrame) -> pl.Series:
    """The split that holds out each row, or null. Only the question decides, so it is in one."""
    splits = pl.repeat(None, drafts.height, dtype=pl.String, eager=True)
    if not (is_training and shares(data)):
        return splits
    problems, left = identify_without_options(drafts)["problem"], 1.0
    for split, share in shares(data).items():
        seed = data.seed if split == "test" else data.drawing_seed
        # A share is of all rows, so it is a larger part of those that are left.
        bound = min(int(share / left * 2**64), 2**64 - 1)
        is_drawn = seeded_hash(problems, seed, purpose=split) < bound
        splits, left = splits.set(is_drawn & splits.is_null(), split), left - share
    return splits


def held_out(data: DatasetSpec, is_training: bool, drafts: pl.DataFrame) -> pl.Series:
    return held_out_as(data, is_training, drafts).is_not_null()
