"""Writes the pass rates that curation measured into the rows' `meta`, and into their digests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, starmap
from typing import ClassVar

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rlprep.pipelines.rows.pass_rate import RATE_FIELDS, with_rate
from rlprep.pipelines.stages.tell_apart import staged_slices
from rlprep.pipelines.stages.validate import measured
from rlprep.pipelines.staging import Part


def add_rates(
    parts: Sequence[Part], keys: pl.DataFrame, rates: pl.DataFrame
) -> tuple[list[Part], pl.DataFrame]:
    """The parts and keys of all rows, once those in `rates` have their new `meta`."""
    rates, rated = rates.sort("position"), list[Part]()
    for part, start in zip(parts, accumulate((p.rows for p in parts), initial=0), strict=False):
        first, end = rates["position"].search_sorted(pl.Series([start, start + part.rows]))
        own = rates[first:end].with_columns(pl.col("position").cast(pl.Int64) - start)
        rated.append((_RatedRemote if part.is_remote else _Rated)(part, own))
    content, size = keys["content"].clone(), keys["bytes"].clone()
    for some, rows in staged_slices(rated, keys.select("position", "bytes")[rates["position"]]):
        digests, sizes = measured(rows)
        content.scatter(some["position"], pl.Series(digests))
        size.scatter(some["position"], pl.Series(sizes).cast(size.dtype))
    return rated, keys.with_columns(content, size)


@dataclass(frozen=True)
class _Rated:
    is_remote: ClassVar[bool] = False

    part: Part
    rates: pl.DataFrame

    @property
    def rows(self) -> int:
        return self.part.rows

    def take(self, wanted: NDArray[np.integer]) -> pa.Table:
        rows = self.part.take(wanted)
        places = pl.DataFrame({"position": wanted.astype(np.int64)}).with_row_index("at")
        if (rates := places.join(self.rates, on="position", maintain_order="left")).is_empty():
            return rows
        info = pl.Series(rows["extra_info"]).struct.unnest()
        old = rates.select(info["meta"].gather(rates["at"]), *RATE_FIELDS)
        meta = info["meta"].scatter(rates["at"], list(starmap(with_rate, old.iter_rows())))
        place, field = rows.schema.get_field_index("extra_info"), rows.field("extra_info")
        new = info.with_columns(meta).to_struct().to_arrow().cast(field.type)
        return rows.set_column(place, field, new)


class _RatedRemote(_Rated):
    is_remote = True
