"""Writes the pass rates that curation measured into the rows' `meta`, and into their digests."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, starmap

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.rows.pass_rate import RATE_FIELDS, with_rate
from rlprep.pipelines.stages.validate import measured
from rlprep.pipelines.staging import Part, RevisedPart, staged_slices


def add_rates(
    parts: Sequence[Part], keys: pl.DataFrame, rates: pl.DataFrame
) -> tuple[list[Part], pl.DataFrame]:
    """The parts and keys of all rows, once those in `rates` have their new `meta`."""
    rates, rated = rates.sort("position"), list[Part]()
    for part, start in zip(parts, accumulate((p.rows for p in parts), initial=0), strict=False):
        first, end = rates["position"].search_sorted(pl.Series([start, start + part.rows]))
        own = rates[first:end].with_columns(pl.col("position").cast(pl.Int64) - start)
        rated.append(RevisedPart(part, partial(_rated, own)))
    content, size = keys["content"].clone(), keys["bytes"].clone()
    for some, rows in staged_slices(rated, keys.select("position", "bytes")[rates["position"]]):
        digests, sizes = measured(rows)
        content.scatter(some["position"], pl.Series(digests))
        size.scatter(some["position"], pl.Series(sizes).cast(size.dtype))
    return rated, keys.with_columns(content, size)


def _rated(rates: pl.DataFrame, info: pl.DataFrame, wanted: NDArray[np.integer]) -> pl.DataFrame:
    places = pl.DataFrame({"position": wanted.astype(np.int64)}).with_row_index("at")
    if (rates := places.join(rates, on="position", maintain_order="left")).is_empty():
        return info
    old = rates.select(info["meta"].gather(rates["at"]), *RATE_FIELDS)
    new = list(starmap(with_rate, old.iter_rows()))
    return info.with_columns(info["meta"].scatter(rates["at"], new))
