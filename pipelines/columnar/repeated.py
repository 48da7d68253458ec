"""The rows whose key stands more than once."""

import numpy as np
import polars as pl


def sharing(keys: pl.DataFrame, column: str) -> pl.DataFrame:
    """Sorting a copy takes 8 bytes a row. A hash table would take several times that."""
    values = np.sort(keys[column].to_numpy())
    is_repeat = values[1:] == values[:-1]
    is_repeat[1:] &= values[:-2] != values[1:-1]  # Each value once.
    return keys.filter(pl.col(column).is_in(pl.Series(values[1:][is_repeat]).implode()))
