"""The steps that reject or reorder training rows, one to a file."""

from rlprep.pipelines.curate.conflicts import Conflicts
from rlprep.pipelines.curate.decontamination import Decontamination
from rlprep.pipelines.curate.difficulty import Difficulty
from rlprep.pipelines.curate.duplicates import Duplicates
from rlprep.pipelines.curate.leaks import Leaks
from rlprep.pipelines.curate.length import Length
from rlprep.pipelines.curate.near_duplicates import NearDuplicates
from rlprep.pipelines.curate.sampling import Sampling
from rlprep.pipelines.curate.solutions import Solutions
from rlprep.pipelines.curate.step import Step, StepContext
from rlprep.pipelines.curate.unfit_estimate import EstimateUnfit

# A row gets the reason of the first step that rejects it.
_IN_ORDER: tuple[type[Step], ...] = (
    # This comes first, so that every copy of a benchmark's problem is counted as one.
    Decontamination,
    Conflicts,
    Leaks,
    Length,
    Solutions,
    # This follows the steps that judge single rows, so that the copy that stays is a good one.
    Duplicates,
    NearDuplicates,
    Difficulty,
    # This is the last to reject rows, so that its counts are exact.
    Sampling,
    EstimateUnfit,
)


def steps_for(context: StepContext) -> tuple[Step, ...]:
    return tuple(step for cls in _IN_ORDER if (step := cls.from_recipe(context)))
