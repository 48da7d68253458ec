"""The steps that reject training rows. A step only decides, on keys, and says why.

It is given the keys of the training rows that are left and of all evaluation rows, and returns the
`position` and a `detail` of each row that must go.
"""

from collections.abc import Callable

import polars as pl

from pipelines.curate.conflicts import conflicts
from pipelines.curate.duplicates import duplicates
from pipelines.curate.leaks import leaks
from schemas.manifest import Reason

Step = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]

STEPS: tuple[tuple[Reason, Step], ...] = (
    (Reason.CONFLICT, conflicts),
    (Reason.CONTAMINATED, leaks),
    # Last, so that the row which a duplicate points to is one that stays.
    (Reason.DUPLICATE, duplicates),
)
