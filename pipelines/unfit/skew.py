"""Whether an answer is right more often than chance explains, for a build and for an audit."""

import math

FEWEST_ROWS = 30
_STANDARD_ERRORS = 3


def even_guess(answers: int) -> float:
    """What a guess among this many different answers earns. A question has at least two."""
    return 1 / max(2, answers)


def exceeds(share: float, chance: float, rows: int, margin: float) -> bool:
    """Whether a share of `rows` is all of them, or is above chance by the margin and by noise."""
    noise = _STANDARD_ERRORS * math.sqrt(chance * max(0, 1 - chance) / rows)
    return share >= chance + max(margin, noise) or share == 1 > chance
