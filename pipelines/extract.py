"""Expressions that find answers in upstream text. Each gives null where it finds none."""

import polars as pl

from rlprep.schemas.choice import LETTERS, OWN_LETTER

_BOX = r"\\(?:boxed|fbox)"


def _balanced(depth: int) -> str:
    """Build a pattern for text with balanced braces. A regex can nest only to a fixed depth."""
    group = rf"|\{{{_balanced(depth - 1)}\}}" if depth else ""
    return rf"(?:[^{{}}\\]|\\.{group})*"


BALANCED = _balanced(12)


def number_after(marker: str, text: pl.Expr) -> pl.Expr:
    """The number that follows the last marker, without its thousands separators.

    A unit may follow it. Anything that could be more of the number, as in `1/2`, may not.
    """
    number = r"-?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?"
    tail = text.str.split(marker).list.slice(1).list.last()
    return tail.str.extract(rf"^\s*({number})\.?(?:\s\D*)?$").str.replace_all(",", "", literal=True)


def last_box(text: pl.Expr) -> pl.Expr:
    r"""The content of the last `\boxed{...}` or `\fbox{...}`, or of a bare `\boxed 2$`."""
    tail = text.str.extract(rf"(?s)^.*{_BOX}([^a-zA-Z].*)?$")
    content = pl.coalesce(
        tail.str.extract(rf"(?s)^\s*\{{({BALANCED})\}}"),
        tail.str.extract(r"^\s*([^\s{$][^$\n]*?)[.,]?\s*(?:\$|\\\]|\\\)|$)"),
    )
    # In `5\ `, the backslash belongs to the space. In `5\\ `, it doesn't.
    return content.str.replace(r"(^|[^\\])\\\s+$", "${1}").str.strip_chars()


def every_box(text: pl.Expr) -> pl.Expr:
    """The contents of all the boxes, as a list."""
    boxes = text.str.extract_all(rf"(?s){_BOX}(?:\s*\{{{BALANCED}\}}|[^a-zA-Z{{][^$\n]*)")
    return boxes.list.eval(last_box(pl.element()))


def given_options(options: pl.Expr) -> pl.Expr:
    """Strip each option, and drop the empty ones at the end of the list.

    An earlier empty one becomes null and invalidates the row: dropping it would shift the letters.
    """
    texts = options.list.eval(pl.element().str.strip_chars().replace("", None))
    is_followed = pl.element().is_not_null().cum_sum(reverse=True) > 0
    return texts.list.eval(pl.element().filter(is_followed))


def without_labels(options: pl.Expr) -> pl.Expr:
    """The texts of options such as `A)21`, also where every label is doubled, as in `A)(a) 21`.

    An option whose label doesn't match its position becomes null, since the answer could be wrong.
    """
    option = pl.element()
    label = r"^\s*\(?([A-Za-z])\s*[).]"
    is_labelled = option.str.extract(label).str.to_uppercase() == OWN_LETTER
    stripped = pl.when(is_labelled).then(option.str.replace(label, "").str.strip_chars())
    once = options.list.eval(stripped)
    twice = once.list.eval(stripped)
    return (
        pl.when(twice.list.drop_nulls().list.len() == once.list.len()).then(twice).otherwise(once)
    )


def letter_at(index: pl.Expr) -> pl.Expr:
    """The letter of the option with this index, counted from 0."""
    return index.replace_strict(dict(enumerate(LETTERS)), default=None, return_dtype=pl.String)


def place_of(value: pl.Expr, values: pl.Expr) -> pl.Expr:
    """The index of the first of a row's values that equals this one."""
    is_it = (values.list.get(place, null_on_oob=True) == value for place in range(len(LETTERS)))
    return pl.coalesce(pl.when(found).then(place) for place, found in enumerate(is_it))


def bare_integer(text: pl.Expr) -> pl.Expr:
    r"""A whole number without its padding or degree sign: `025` is `25`, and `336^\circ` `336`."""
    return text.str.extract(r"^\s*0*([0-9]+)\s*(?:\^\{?\\circ\}?|°)?\s*$")
