"""Finds the option that an answer names: by its letter, its number or its text."""

import polars as pl

from rlprep.pipelines.extract import letter_at, place_of
from rlprep.pipelines.kinds.base import Answer
from rlprep.pipelines.kinds.option_lists import MAY_BE_LIST, items_of
from rlprep.schemas.choice import single_option

_OPENING = r"[(\[\x{ff08}\x{3010}]? ?"
_CLOSING = r"(?: ?[)\]\x{ff09}\x{3011}][.:]?| ?[.:\x{ff0e}\x{3001}\x{ff1a}])"


def as_letter(answer: pl.Expr, options: pl.Expr, first: pl.Expr) -> pl.Expr:
    """The answer, with a letter in place of a number that the file labels an option with.

    `first` is the label of the row's first option.
    """
    number = answer.str.extract(r"^\(?([0-9]{1,2})(?:\.0|[).])?$").cast(pl.Int64)
    place = number - first.cast(pl.Int64, strict=False)
    is_label = place.is_between(0, options.list.len() - 1)
    return pl.when(is_label).then(letter_at(place)).otherwise(answer)


def chosen_letter(answer: pl.Expr, options: pl.Expr, reading: str | None) -> Answer:
    """Find the right option's letter. Without `reading`, an ambiguous answer is a fault."""
    number = answer.str.extract(r"^([0-9]{1,3})(?:\.0)?$").cast(pl.Int64)
    typed = answer.str.extract(rf"^{_OPENING}([A-Za-z]){_CLOSING}?$").str.to_uppercase()
    with_label = _label_and_text(answer, options)
    by_letter = pl.coalesce(typed, with_label)
    by_text = pl.coalesce(letter_at(place_of(answer, options)), with_label)
    quoted = "the answer '" + answer.str.slice(0, 100) + "'"
    if reading:
        letter = {
            "letter": by_letter,
            "index": letter_at(number),
            "position": letter_at(number - 1),
            "text": by_text,
        }[reading]
        names_none = single_option(letter, options).is_null()
        message = f" is not the {reading} of an option, which answer_is says it is"
        return Answer(letter, pl.when(names_none).then(quoted + message))
    by_letter = pl.when(single_option(by_letter, options).is_not_null()).then(by_letter)
    letter = pl.coalesce(by_letter, by_text)
    is_unclear = (by_letter != by_text) | (number <= options.list.len())
    advice = " could name several options: set answer_is to letter, index, position or text"
    fault = (
        pl.when(is_unclear)
        .then(quoted + advice)
        .when(letter.is_null())
        .then(quoted + " is neither the letter nor the text of an option")
    )
    return Answer(letter, fault)


def chosen_letters(cells: pl.Series, *, reading: str | None) -> pl.Series:
    """The letters for each answer that names no single option, but is a list whose items do."""
    found = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    rows = cells.struct.unnest().with_row_index().filter(pl.col("answer").str.contains(MAY_BE_LIST))
    if rows.is_empty():
        return found
    letter, fault = chosen_letter(pl.col("answer"), pl.col("options"), reading)
    assert fault is not None
    rows = rows.filter(letter.is_null())
    items = [items_of(text, is_text=reading == "text") or (None,) for text in rows["answer"]]
    rows = rows.with_columns(
        answer=pl.Series(list(map(list, items)), dtype=pl.List(pl.String))
    ).explode("answer")
    rows = rows.select("index", letter=pl.when(fault.is_null()).then(letter))
    joined = pl.col("letter").unique().sort().str.join("", ignore_nulls=False)
    rows = rows.group_by("index").agg(joined).sort("index")
    return found.scatter(rows["index"], rows["letter"])


def _label_and_text(answer: pl.Expr, options: pl.Expr) -> pl.Expr:
    """The letter for `B. Paris` or `2) Paris`, if that is the text of the second option."""
    label = rf"{_OPENING}(?:([A-Za-z])(?:{_CLOSING}|\s)|([0-9]{{1,2}})(?:\)|\.\s))\s*"
    parts = answer.str.extract_groups(f"^{label}")
    number = parts.struct[1].cast(pl.Int64)
    letter = pl.coalesce(parts.struct[0].str.to_uppercase(), letter_at(number - 1))
    once = answer.str.replace(f"^{label}", "")
    option = single_option(letter, options)
    return pl.when((once == option) | (once.str.replace(f"^{label}", "") == option)).then(letter)
