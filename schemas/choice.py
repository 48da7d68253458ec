"""How a choice's letter names one of its options."""

from string import ascii_uppercase

import polars as pl

LETTERS = ascii_uppercase
OWN_LETTER = pl.lit(LETTERS).str.slice(pl.int_range(pl.len()), 1)
"""Inside `list.eval`, the letter of each option's place."""


def option_under(letter: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The option's text, or null if the letter names none."""
    place = letter.replace_strict({name: place for place, name in enumerate(LETTERS)}, default=None)
    return options.list.get(place, null_on_oob=True)
