"""The two shapes of plot, as numbers. `templates/charts.html` draws them."""

from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np
import polars as pl

_MOST_BINS = 30
_MOST_TICKS = 5
# A few huge values would otherwise squeeze all others into one bin.
_SCALE_QUANTILE = 0.99


@dataclass(frozen=True)
class Bar:
    label: str
    count: int


@dataclass(frozen=True)
class Bars:
    """Labelled counts, each a share of `total`."""

    kind: ClassVar = "bars"
    bars: list[Bar]
    total: int
    note: str = ""


@dataclass(frozen=True)
class Histogram:
    kind: ClassVar = "histogram"
    bars: list[Bar]
    ticks: dict[int, str]
    """Labels, by the number of the bar at whose left edge they stand."""
    note: str


def histogram(values: pl.Series, scale: pl.Series) -> Histogram:
    """A histogram of whole numbers from 0 up. Those with the same `scale` get the same bins."""
    reach = int(scale.quantile(_SCALE_QUANTILE, "higher") or 0) + 1
    width = _round_step(reach / _MOST_BINS)
    bins = -(-reach // width)
    numbers = np.sort(values.to_numpy().astype(np.int64))
    *counts, beyond = np.bincount(np.minimum(numbers // width, bins), minlength=bins + 1).tolist()
    bars = [Bar(f"{n * width:,} to {(n + 1) * width - 1:,}", c) for n, c in enumerate(counts)]
    note = f"Median {numbers[len(numbers) // 2]:,}, from {numbers[0]:,} to {numbers[-1]:,}."
    return Histogram(
        bars=[*bars, Bar(f"{bins * width:,} or more", beyond)],
        ticks={n: _short(n * width) for n in range(0, bins, _round_step(bins / _MOST_TICKS))},
        note=note + f" The last bar is {bins * width:,} or more." * bool(beyond),
    )


def _round_step(least: float) -> int:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step >= least))


def _short(number: int) -> str:
    if number >= 10**6:
        return f"{number / 10**6:g}M"
    return f"{number // 1000}k" if number >= 10**4 and number % 1000 == 0 else f"{number:,}"
