"""Hugging Face class labels: integers in a parquet file, whose names are in its metadata."""

import json
import re
from collections.abc import Mapping

import polars as pl

from rlprep.pipelines.source import ANY, ColumnType
from rlprep.schemas.choice import LETTERS

LABEL = pl.Categorical
"""For a column of text, where a class label gives its name."""

OPTION = pl.Enum
"""As `LABEL`, but names that only count the options, as `0, 1` or `sol1, sol2`, give letters."""


def stored_as(dtype: ColumnType) -> ColumnType:
    return pl.String if dtype is ANY or dtype is LABEL or dtype is OPTION else dtype


def class_names(metadata: Mapping[bytes, bytes] | None, column: str) -> list[str]:
    """Empty, unless the column is a class label."""
    try:
        feature = json.loads((metadata or {})[b"huggingface"])["info"]["features"][column]
        return [str(name) for name in feature["names"]] if feature["_type"] == "ClassLabel" else []
    except (KeyError, TypeError, ValueError):
        return []


def labelled(values: pl.Series, names: list[str], wanted: object) -> pl.Series:
    """A number that has no name, such as the -1 of an unlabelled row, is null."""
    is_wanted = wanted is ANY or wanted is LABEL or wanted is OPTION
    if not (names and is_wanted and values.dtype.is_integer()):
        return values
    texts = list(LETTERS[: len(names)]) if wanted is OPTION and _only_count(names) else names
    return values.replace_strict(dict(enumerate(texts)), default=None, return_dtype=pl.String)


def _only_count(names: list[str]) -> bool:
    stem = re.sub(r"[01Aa]$", "", names[0])
    endings = [name.removeprefix(stem).upper() for name in names]
    numbers = [str(number) for number in range(len(names) + 1)]
    return endings in (numbers[:-1], numbers[1:], list(LETTERS[: len(names)]))
