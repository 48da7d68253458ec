"""How a choice's letter names one of its options."""

from string import ascii_uppercase

import polars as pl

LETTERS = ascii_uppercase


def option_under(letter: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The option's text, or null if the letter names none."""
    place = letter.replace_strict({name: place for place, name in enumerate(LETTERS)}, default=None)
    return options.list.get(place, null_on_oob=True)
