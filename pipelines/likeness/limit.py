"""Limits the alignment of two questions, which takes time and memory by their lengths' product."""

import math
from collections.abc import Sequence

from rlprep.pipelines.errors import DataError

MAX_COMPARED_CHARS = 50_000


class TooLongToCompareError(Exception):
    def __init__(self, chars: int) -> None:
        super().__init__(chars)
        self.chars = chars
        """The lowest limit that would allow the comparison."""


def check_lengths(ours: Sequence[str], theirs: Sequence[str], limit: int) -> None:
    """Allow two texts of `limit` characters each, or a longer one with a shorter one."""
    product = sum(map(len, ours)) * sum(map(len, theirs))
    if product > limit**2:
        raise TooLongToCompareError(math.isqrt(product - 1) + 1)


def refusal(row: str, other: str, chars: int, limit: int, option: str) -> DataError:
    return DataError(
        f"Nothing was published: {row} resembles {other}, and they are too long to compare word by "
        f"word. They count as {chars:,} characters each, and the limit is {limit:,}. Raise "
        f"'max_compared_chars', remove the row, or build without '{option}'."
    )
