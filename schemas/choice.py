"""How a choice's letters name its options."""

from string import ascii_uppercase

import polars as pl

LETTERS = ascii_uppercase
OWN_LETTER = pl.lit(LETTERS).str.slice(pl.int_range(pl.len()), 1)
"""Inside `list.eval`, the letter of each option's place."""


def single_option(letter: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The option's text, or null if the letter names none."""
    place = letter.replace_strict({name: place for place, name in enumerate(LETTERS)}, default=None)
    return options.list.get(place, null_on_oob=True)


def option_under(letters: pl.Expr, options: pl.Expr) -> pl.Expr:
    """Like `single_option`, but letters in order, such as `AC`, give their texts, sorted."""
    rows = pl.struct(letters.alias("letters"), options.alias("options"))
    several = rows.map_batches(_several_options, pl.String, is_elementwise=True)
    return pl.coalesce(single_option(letters, options), several)


def _several_options(rows: pl.Series) -> pl.Series:
    places = (rows.struct["letters"].str.len_bytes() > 1).arg_true()
    found: list[str | None] = []
    for letters, options in rows.gather(places).struct.unnest().iter_rows():
        under = dict(zip(LETTERS, options or (), strict=False))
        texts = [under.get(letter) or "" for letter in letters]
        is_sound = list(letters) == sorted(set(letters)) and all(map(str.strip, texts))
        found.append("\x1f".join(sorted(texts)) if is_sound else None)
    nothing = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    return nothing.scatter(places, pl.Series(found, dtype=pl.String))
