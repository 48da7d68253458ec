"""Decodes Hugging Face class labels: integers in a parquet file, named in its metadata."""

import json
import re
from collections.abc import Mapping

import polars as pl

from rlprep.pipelines.source import ANY, ColumnType
from rlprep.schemas.choice import LETTERS

LABEL = pl.Categorical
"""The type to request for a text column in which a class label becomes its name."""

OPTION = pl.Enum
"""Like `LABEL`, except that names that only number the options (`sol1, sol2`) become letters."""

OPTION_LIST = pl.Unknown
"""Like `ANY`, except that a list of plain values becomes a list of texts, even if it is spelled."""


class INDEX(pl.DataType):
    """Like `LABEL`, except that a class label stays a number."""


def takes_lists(dtype: object) -> bool:
    """Whether a list becomes JSON text, so that the kind of task decides what it means."""
    return dtype is LABEL or dtype is OPTION or dtype is INDEX


def stored_as(dtype: ColumnType) -> ColumnType:
    is_text = dtype is ANY or dtype is OPTION_LIST or takes_lists(dtype)
    return pl.String if is_text else dtype


def class_names(metadata: Mapping[bytes, bytes] | None, path: tuple[str, ...]) -> list[str]:
    """Return the class names of a column or of its items, or an empty list if it has none."""
    try:
        feature = json.loads((metadata or {})[b"huggingface"])["info"]["features"][path[0]]
        for _ in path[1:]:
            feature = feature[0] if isinstance(feature, list) else feature["feature"]
        return [str(name) for name in feature["names"]] if feature["_type"] == "ClassLabel" else []
    except (LookupError, TypeError, ValueError):
        return []


def labelled(values: pl.Series, names: list[str], wanted: object) -> pl.Series:
    """Replace labels by their names. One with no name, such as -1 for unlabelled, becomes null."""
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
