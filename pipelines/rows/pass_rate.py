"""A row's measured pass rate, as fields of its `meta`."""

import json

import polars as pl

from rlprep.pipelines.read.formats.values import as_json, spelled

RATE_FIELDS = ("pass_rate", "pass_rate_model", "pass_rate_rollouts")
"""A row that has all of these got them from a build. Otherwise they are the user's own."""
OWN_PREFIX = "upstream_"


def rate_fields_in(meta: pl.Series) -> pl.Series:
    """How many of the fields each `meta` has."""
    found = (meta.str.contains(f'"{name}":', literal=True) for name in RATE_FIELDS)
    return pl.select(pl.sum_horizontal(*found).cast(pl.UInt8)).to_series()


def with_rate(meta: str, rate: float | None, model: str | None, rollouts: int | None) -> str:
    """An earlier build's rate is removed, and a user's field of such a name gets a prefix."""
    if '"pass_rate' in meta:
        fields = spelled.decode(meta)
        old = {name: fields.pop(name) for name in RATE_FIELDS if name in fields}
        for name, value in old.items() if len(old) < len(RATE_FIELDS) else ():
            free = OWN_PREFIX + name
            while free in fields:
                free = OWN_PREFIX + free
            fields[free] = value
        meta = as_json(fields, "meta") if old else meta
    if rate is None:
        return meta
    added = dict(zip(RATE_FIELDS, (rate, model, rollouts), strict=True))
    start = meta.rstrip()[:-1].rstrip()
    return start + "," * (start != "{") + json.dumps(added, separators=(",", ":"))[1:]
