"""Stores a version's report beside its shards."""

from rlprep.pipelines.report.sample import sample
from rlprep.pipelines.stages.select import Selection
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.schemas.manifest import Manifest

_FAILED = (
    "<!doctype html><title>No report</title><p>rlprep failed to draw this report ({}). The release "
    "is complete, and <code>rlprep rows</code> lists its rows. Please report this as a bug.</p>\n"
)


def attach_report(history: ReleaseHistory, selection: Selection, manifest: Manifest) -> Manifest:
    """Store the report, and return a manifest that names it. The rows must still be staged."""
    from rlprep.pipelines.report.page import render  # Slow to import; an unchanged build skips it.

    samples = {
        split: sample(selection.parts, verdicts.kept, verdicts.rejected)
        for split, verdicts in selection.splits.items()
    }
    try:
        page = render(manifest, samples).encode()
    except Exception as error:  # The rows are sound, so they are published all the same.
        page = _FAILED.format(type(error).__name__).encode()
    report = history.add_file(manifest.version, "report", page, rows=0, suffix=".html")
    return manifest.model_copy(update={"report": report})
