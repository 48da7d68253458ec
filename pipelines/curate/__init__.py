"""The steps that reject or reorder training rows, one to a file."""

from pipelines.curate.conflicts import Conflicts
from pipelines.curate.decontamination import Decontamination
from pipelines.curate.difficulty import Difficulty
from pipelines.curate.duplicates import Duplicates
from pipelines.curate.leaks import Leaks
from pipelines.curate.length import Length
from pipelines.curate.near_duplicates import NearDuplicates
from pipelines.curate.sampling import Sampling
from pipelines.curate.step import Setting, Step

# A row gets the reason of the first step that rejects it.
_IN_ORDER: tuple[type[Step], ...] = (
    # First, so that every copy of a benchmark's problem is counted as one.
    Decontamination,
    Conflicts,
    Leaks,
    Length,
    # After all that judges a row by itself, so that the copy which stays is a sound one.
    Duplicates,
    NearDuplicates,
    Difficulty,
    # Last, so that its counts are exact.
    Sampling,
)


def steps_for(setting: Setting) -> tuple[Step, ...]:
    return tuple(step for kind in _IN_ORDER if (step := kind.asked(setting)))
