"""`rlprep.profile`."""

from typing import Any

from pydantic import ValidationError

from rlprep.api.progress import chosen_progress
from rlprep.api.release import Release, stored
from rlprep.pipelines.errors import ServiceError, UsageError
from rlprep.pipelines.profile.run import profile_release
from rlprep.pipelines.runner import Progress
from rlprep.schemas.profile import ProfileOptions, ProfileSummary


class IncompleteProfileError(ServiceError):
    """The server or a scorer failed. `summary` counts what the folder holds."""

    summary: ProfileSummary


def profile(
    release: str | Release, *, progress: bool | Progress | None = None, **options: Any
) -> ProfileSummary:
    """Sample a model on a release's rows, score its responses, and write them as rollouts.

    The keywords are the flags of `rlprep profile`, of which `endpoint`, `model` and `output` are
    needed. The same call resumes a run that was stopped. `progress` is as for `build`, and counts
    scored responses. A run that is left incomplete raises an error, which has the `summary`.
    """
    try:
        chosen = ProfileOptions(**options)
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise UsageError("\n".join(faults)) from None
    opened = stored(release, chosen.store)
    with chosen_progress(progress) as report:
        summary = profile_release(opened, chosen, report)
    if summary.error:
        incomplete = IncompleteProfileError(summary.error)
        incomplete.summary = summary
        raise incomplete
    return summary
