"""`rlprep.diff`."""

from rlprep.api.release import Location, Release, stored
from rlprep.pipelines.releases.diff import Diff, compare
from rlprep.pipelines.store.refs import previous_version
from rlprep.pipelines.store.release import complete_release
from rlprep.schemas.names import LATEST


def diff(
    old: Release | str, new: Release | str | None = None, *, store: Location | None = None
) -> Diff:
    """Compare the rows of two releases, and the inputs and settings behind them.

    A name is looked up in `store`. Without `new`, `old` is compared with its name's latest version.
    A name alone, with no version, is compared with what its latest version was before.
    """
    before = stored(old, store)
    if new is not None:
        return compare(before, stored(new, store))
    history = before.history
    if isinstance(old, str) and "@" not in old:
        return compare(complete_release(history, previous_version(history, sound=False)), before)
    return compare(before, complete_release(history, LATEST))
