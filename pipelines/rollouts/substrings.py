"""Hashing many substrings of many texts at once, and testing those hashes against a set."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Places = NDArray[np.int64]

# It is odd, so that it has an inverse in 64-bit arithmetic.
_BASE = 0x9E3779B97F4A7C15
_SLOTS_PER_HASH = 16


class Substrings:
    """The texts are laid end to end. A hash is a difference of running sums, whatever its width."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = "".join(texts)
        bounds = np.cumsum([0, *map(len, texts)])
        self.starts, self.ends = bounds[:-1], bounds[1:]
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        powers, self._inverses = _powers(len(codes).bit_length())
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum((codes + 1) * powers[: len(codes)], out=self._sums[1:])

    def between(self, starts: Places, ends: Places) -> Hashes:
        return (self._sums[ends] - self._sums[starts]) * self._inverses[starts]

    def windows(self, width: int) -> Hashes:
        """The hash of every substring of this width, by its start."""
        hashes = self._sums[width:] - self._sums[:-width]
        hashes *= self._inverses[: len(hashes)]
        return hashes


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    powers, inverses = (
        np.full(1 << bits, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 1 << 64))
    )
    return powers * np.uint64(_BASE), inverses


class Sieve:
    """Lets through every hash that it was given, and at most about one in sixteen of the others."""

    def __init__(self, hashes: Hashes) -> None:
        bits = max(16, (len(hashes) * _SLOTS_PER_HASH).bit_length())
        self._shift, self._slots = np.uint64(64 - bits), np.zeros(1 << bits, np.bool_)
        self._slots[hashes >> self._shift] = True

    def passing(self, hashes: Hashes) -> Places:
        return np.flatnonzero(self._slots.take((hashes >> self._shift).view(np.int64)))
