"""Sorts references by their shape, so that rare shapes are met as often as integers."""

import re
from collections import defaultdict
from functools import cache

from tests.real.unearned.reading import readings

SHAPES = (
    *("zero", "integer", "fraction", "decimal", "radical", "formula", "tuple", "interval"),
    *("set", "matrix", "equation", "text", "with a unit"),
)


@cache
def shape(reference):
    """One of `SHAPES`, or None if the oracle can't read the reference."""
    if re.fullmatch(r"-?\d+", reference):
        return "integer" if int(reference) else "zero"
    if not (found := readings(reference)):
        return None
    value = found[0]
    if value.kind == "union" or (
        value.kind == "tuple" and (value.brackets != "()" or "infty" in reference)
    ):
        return "interval"
    if value.kind != "scalar":
        return value.kind
    if value.unit:
        return "with a unit"
    if len(value.parts) > 1:
        return "formula"
    marks = {"radical": r"sqrt|pi|\^|i\b|ln|e\b", "fraction": "frac|/", "decimal": r"\.\d"}
    return next((name for name, mark in marks.items() if re.search(mark, reference)), "integer")


def by_shape(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[shape(row.truth)].append(row)
    return groups
