"""Applying a table of patterns and their replacements to a column of texts."""

from collections.abc import Iterable
from typing import TypeVar

import polars as pl

Texts = TypeVar("Texts", pl.Expr, pl.Series)


def rewritten(texts: Texts, rewrites: Iterable[tuple[str, str]]) -> Texts:
    for pattern, replacement in rewrites:
        texts = texts.str.replace_all(pattern, replacement)
    return texts
