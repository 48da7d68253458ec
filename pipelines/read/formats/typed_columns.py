"""Gives the columns of a parquet file the types that a source asks for."""

from collections.abc import Mapping

import polars as pl

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.batch import Batch
from rlprep.pipelines.read.formats.columns import read_as, require_fields
from rlprep.pipelines.read.formats.labels import (
    OPTION_LIST,
    labelled,
    stored_as,
    takes_lists,
)
from rlprep.pipelines.read.formats.nested import position, value_at
from rlprep.pipelines.read.formats.values import as_json, conformed
from rlprep.pipelines.source import ANY, Columns, ColumnType


def typed_batch(
    frame: pl.DataFrame,
    columns: Columns,
    paths: Mapping[str, tuple[str, ...] | None],
    labels: Mapping[str, list[str]],
) -> Batch:
    """`paths` say where each column is in the frame, and `labels` name its classes."""
    rows = []
    faults: dict[int, str] = {}
    for name in columns:
        dtype = read_as(name, columns)
        values, rest = _values(frame, name, paths[name], columns)
        if rest:
            rows.append(_from_texts(values, rest, name, dtype, faults))
        else:
            rows.append(_column(labelled(values, labels.get(name, []), dtype), name, dtype))
    found = pl.Series([*map(faults.get, range(frame.height))], dtype=pl.String) if faults else None
    return Batch(pl.DataFrame(rows), found)


def _values(
    frame: pl.DataFrame, name: str, path: tuple[str, ...] | None, columns: Columns
) -> tuple[pl.Series, tuple[str, ...]]:
    """Return the values at `path`, or nulls if they are optional and absent.

    Where a position is asked of texts, return those, with the rest of the path.
    """
    absent = pl.repeat(None, frame.height, eager=True)
    if not path:
        return absent, ()
    values = frame.get_column(path[0])
    for depth, part in enumerate(path[1:], start=2):
        if values.dtype == pl.Null:  # A writer that saw only nulls could give it no fields.
            return absent, ()
        place, is_list = position(part), values.dtype in (pl.List, pl.Array)
        if place is not None and values.dtype == pl.String:
            return values, path[depth - 1 :]
        if place is not None and is_list:
            items = values.arr.to_list() if values.dtype == pl.Array else values
            values = items.list.get(place, null_on_oob=True)
            continue
        fields = values.struct.fields if values.dtype == pl.Struct else []
        require_fields(name, path[:depth], ["0"] if is_list else fields, columns)
        values = values.struct.unnest().get_column(part) if part in fields else absent
    return values, ()


def _from_texts(
    texts: pl.Series, path: tuple[str, ...], name: str, dtype: ColumnType, faults: dict[int, str]
) -> pl.Series:
    """Take items of lists that are spelled as text, and note the rows where that fails."""
    values = []
    for row, text in enumerate(texts):
        try:
            values.append(conformed(value_at(text, path, name), name, dtype))
        except ValueError as error:
            values.append(None)
            faults.setdefault(row, str(error))
    return pl.Series(name, values, stored_as(dtype))


def _column(values: pl.Series, name: str, dtype: ColumnType) -> pl.Series:
    if dtype is OPTION_LIST:
        if isinstance(values.dtype, pl.List | pl.Array) and not values.dtype.inner.is_nested():
            values = _column(values, name, pl.List(pl.String))
        return _column(values, name, ANY)
    if takes_lists(dtype) and values.dtype == pl.List:
        return _column(_column(values, name, pl.List(pl.String)), name, ANY)
    if dtype is ANY:
        if values.dtype == pl.Float32:  # Widened directly, 0.1 would be 0.10000000149.
            values = values.cast(pl.String).cast(pl.Float64)
        try:
            texts = [None if value is None else as_json(value, name) for value in values.to_list()]
        except ValueError as error:
            raise DataError(f"its column {error}") from None
        return pl.Series(name, texts, pl.String)
    dtype = stored_as(dtype)
    mismatch = DataError(f"its column {name!r} holds {values.dtype}, not {dtype}")
    try:
        typed = _typed(pl.first(), values.dtype, dtype)
        if typed is None:
            raise mismatch
        return values.to_frame().select(typed).to_series().alias(name)
    except pl.exceptions.PolarsError as error:
        raise mismatch from error


def _typed(values: pl.Expr, found: ColumnType, wanted: ColumnType) -> pl.Expr | None:
    """Return a cast, or None if it is unsafe. Polars alone would even cast a struct to text."""
    match found, wanted:
        case _ if found == wanted or found == pl.Null:
            return values.cast(wanted)
        case pl.Array(inner=item), pl.List():
            return _typed(values.arr.to_list(), pl.List(item), wanted)
        case pl.List(inner=item), pl.List(inner=wanted_item):
            typed = _typed(pl.element(), item, wanted_item)
            return None if typed is None else values.list.eval(typed)
        case pl.Binary, pl.Struct() as image if "bytes" in image.to_schema():
            return _typed(pl.struct(bytes=values), pl.Struct({"bytes": pl.Binary}), wanted)
        case pl.Struct() | pl.Binary, pl.List(inner=pl.Struct()):  # Wrap one image in a list.
            return _typed(pl.concat_list(values).list.drop_nulls(), pl.List(found), wanted)
        case pl.Struct() as ours, pl.Struct(fields=fields):
            types, named = ours.to_schema(), []
            for field in fields:
                value = values.struct[field.name] if field.name in types else pl.lit(None)
                typed = _typed(value, types.get(field.name, pl.Null), field.dtype)
                if typed is None:
                    return None
                named.append(typed.alias(field.name))
            return pl.struct(named)
    if found.is_nested() or wanted.is_nested():
        return None
    return (values.fill_nan(None) if found.is_float() else values).cast(wanted)
