"""What the browser's pages read. This is for our own callers, and is not public.

Any argument may come from a URL. `NotFoundError` means that it names nothing, `UsageError` that it
can't be used, and any other `RlprepError` that the store is damaged or out of reach.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rlprep.api.auditing import AuditResult
from rlprep.pipelines.browse import changes, rows, trying
from rlprep.pipelines.browse.catalogue import (
    list_datasets,
    open_history,
    open_version,
    remembered,
)
from rlprep.pipelines.browse.views import PAGE_ROWS, Change, NotFoundError, Page, Query, Row
from rlprep.pipelines.dataset.filters.edits_table import reviewed_csv
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.export.verl.overrides import Launch, plan_launch
from rlprep.pipelines.releases.listing import Move, Name, list_moves, list_name
from rlprep.pipelines.releases.summary import Summary, summarise
from rlprep.pipelines.store.release import Outcome, Release

__all__ = ["Change", "NotFoundError", "Query", "Release", "Row"]

_launch = remembered(lambda release: plan_launch([release]))  # It reads all rows that have tools.

datasets = list_datasets
release = open_version
reasons = rows.reasons
image = rows.image
difference = changes.difference
why_not_tried = trying.why_not
try_response = trying.try_response
edits_csv = reviewed_csv


def versions(store: str | None, name: str) -> Name:
    """The versions of OWNER/NAME, the newest first."""
    return list_name(open_history(store, name))


def moves(store: str | None, name: str) -> list[Move]:
    """Each move of the name's `latest` and tags."""
    return list_moves(open_history(store, name))


def summary(release: Release) -> Summary:
    """Its splits, inputs and `findings`, with the build's `warnings`."""
    warnings = tuple(dict.fromkeys(release.manifest.findings.warnings + release.findings.warnings))
    return summarise(Outcome(release, "published", release.manifest.inputs, warnings))


def report(release: Release) -> Mapping[str, Any]:
    """The context of the report's templates."""
    return dict(_report(release))


@remembered
def _report(release: Release) -> Mapping[str, Any]:
    from rlprep.pipelines.report.page import context_for  # Slow to import.

    return context_for(release)


def verl_lines(release: Release) -> Launch:
    """The `overrides` and `notes` of `rlprep verl-args`. If it would refuse, a note says why."""
    try:
        return _launch(release)
    except (UsageError, DataError) as error:
        return Launch(notes=[str(error)])


def audit(release: Release) -> AuditResult | None:
    """What the newest `rlprep audit --save` of this version found.

    Every release also has `summary(release).findings.curation.unfit_estimate`, unless it is old.
    """
    with suppress(DataError):  # A damaged audit must not hide a sound release.
        return release.history.newest_audit(release.manifest.version, AuditResult)
    return None


def sources(release: Release) -> list[str]:
    """The choices for `Query.source`."""
    return sorted(release.manifest.scorers)


def page(release: Release, query: Query, number: int = 1, size: int = PAGE_ROWS) -> Page[Row]:
    """A page of the published rows that meet the query."""
    return rows.page(release, query, number, size, rejected=False)


def rejected_page(
    release: Release, query: Query, number: int = 1, size: int = PAGE_ROWS
) -> Page[Row]:
    """A page of rejected rows. One that matched another has that row's texts as `match_*`."""
    return rows.page(release, query, number, size, rejected=True)


def row(release: Release, split: str, position: int) -> Row:
    return rows.one(release, split, position, rejected=False)


def rejected_row(release: Release, split: str, position: int) -> Row:
    return rows.one(release, split, position, rejected=True)


def changed_page(
    before: Release,
    after: Release,
    split: str | None = None,
    kind: str | None = None,
    number: int = 1,
    size: int = PAGE_ROWS,
) -> Page[Change]:
    """A page of the rows that differ. `kind` is changed, added or removed."""
    return changes.page(before, after, split, kind, number, size)
